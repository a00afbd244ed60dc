"""Steps one after another."""

from prefect import flow
from prefect.client.schemas import State

from ..tasks.lifecycle import RunRequest, readable_name
from .root import carry_out
from .walk import walk_file


@flow(flow_run_name=readable_name)
def chain(
    project: str,
    name: str,
    inputs: dict[str, str] | None = None,
    at: str = "",
    yes: bool = False,
    limit: int = 0,
    until: str = "",
    max_messages: int = 0,
) -> State:
    request = RunRequest("chain", name, project, at, yes, bool(limit or until), max_messages)
    return carry_out(request, lambda run: walk_file(run, inputs, limit, until))
