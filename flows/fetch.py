"""A prompt whose answer is saved as Markdown."""

from prefect import flow
from prefect.client.schemas import State

from ..tasks.durable import run_step
from ..tasks.fetch import run_fetch
from ..tasks.lifecycle import RunRequest, readable_name
from .root import carry_out


@flow(flow_run_name=readable_name)
def fetch(
    project: str,
    name: str,
    inputs: dict[str, str] | None = None,
    at: str = "",
    yes: bool = False,
    limit: int = 0,
    until: str = "",
) -> State:
    return carry_out(
        RunRequest("fetch", name, project, at, yes, trial=bool(limit or until)),
        lambda run: run_step(run, name, lambda step: run_fetch(step, name), kind="fetch"),
    )
