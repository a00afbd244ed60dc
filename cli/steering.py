"""Commands that act on a run that exists."""

from typing import Annotated

from cyclopts import Parameter

from ..errors import InvalidInput
from . import console
from .connect import connect
from .following import follow, show_question
from .options import Detach, Json, RunId
from .reports import report
from .running import see_through

Note = Annotated[str, Parameter(help="Why. It is recorded, and a coding task tells it the model.")]


def wait(
    run: RunId,
    /,
    *,
    timeout: Annotated[float | None, Parameter(help="Give up after this many seconds.")] = None,
    json: Json = False,
) -> int:
    client = connect()
    view = follow(client, client.resolve(run), through_pauses=True, timeout=timeout)
    return report(client, view, json=json)


def retry(
    run: RunId,
    /,
    *,
    from_step: Annotated[
        str, Parameter(name="--from", help="Redo this step and all that depends on it.")
    ] = "",
    detach: Detach = False,
    json: Json = False,
) -> int:
    client = connect()
    run_id = client.resolve(run)
    seen = client.last_event(run_id)
    client.retry(run_id, from_step)
    return see_through(client, run_id, detach=detach, json=json, after=seen)


def cancel(run: RunId, /, *, json: Json = False) -> int:
    client = connect()
    run_id = client.resolve(run)
    seen = client.last_event(run_id)
    client.cancel(run_id)
    view = follow(client, run_id, after_event=seen, through_pauses=True, timeout=60)
    code = report(client, view, json=json)
    return 0 if view.is_final else code


def approve(run: RunId, /, *, note: Note = "", detach: Detach = False, json: Json = False) -> int:
    return _decide(run, approved=True, note=note, detach=detach, json=json)


def reject(run: RunId, /, *, note: Note = "", detach: Detach = False, json: Json = False) -> int:
    return _decide(run, approved=False, note=note, detach=detach, json=json)


def _decide(run: str, *, approved: bool, note: str, detach: bool, json: bool) -> int:
    client = connect()
    run_id = client.resolve(run)
    question = client.question(run_id)
    if question is None:
        state = client.view(run_id).state.replace("_", " ")
        raise InvalidInput(
            f"This run is not waiting for an approval. Its state is: {state}.",
            way_out="`sortie status` shows the runs that are.",
        )
    show_question(question)
    console.tell("Approved." if approved else "Rejected.")
    seen = client.last_event(run_id)
    client.decide(run_id, question.key, approved=approved, by="the command line", note=note)
    return see_through(client, run_id, detach=detach, json=json, after=seen)
