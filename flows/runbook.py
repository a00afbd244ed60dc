"""A prompt whose answer is checked JSON."""

from prefect import flow
from prefect.client.schemas import State

from ..tasks.durable import run_step
from ..tasks.lifecycle import RunRequest, readable_name
from ..tasks.runbook import run_runbook
from .root import carry_out


@flow(flow_run_name=readable_name)
def runbook(
    project: str,
    name: str,
    inputs: dict[str, str] | None = None,
    at: str = "",
    yes: bool = False,
    limit: int = 0,
    until: str = "",
) -> State:
    return carry_out(
        RunRequest("runbook", name, project, at, yes, trial=bool(limit or until)),
        lambda run: run_step(
            run, name, lambda step: run_runbook(step, name, values=inputs), kind="runbook"
        ),
    )
