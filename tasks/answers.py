"""What runbooks and fetches do alike with an answer: reuse it, show its sources, save it."""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from ..errors import InvalidInput, SaveFailed
from ..models import Citation, Reply, StepResult
from ..workspace.atomic import write_together
from ..workspace.results import Receipt, digest, fresh_answer, receipt_path
from ..workspace.runbook import host_of
from .brief import Brief
from .conversation import Conversation
from .step import Step

Review = Callable[[StepResult, Conversation], str]
"""Sees a valid answer before it is saved. Returns nothing to accept it, or the next message."""

UNCERTAIN = "This answer is uncertain: it may not be whole and exact. Check it."
_MAX_HOSTS_NAMED = 10


def reusable_answer(step: Step, brief: Brief) -> str | None:
    """The saved answer, if `freshFor` lets it stand. Decided once, so a replay cannot switch.

    A step that is done again asks anew.
    """
    run, fresh_for = step.run, brief.runbook.fresh_for
    if not (fresh_for and brief.output) or step.record.attempt > 1:
        return None
    return step.remember(
        "fresh",
        lambda: fresh_answer(run.project, brief.output, brief.question, run.clock, fresh_for),
    )


def report_reuse(step: Step, brief: Brief) -> str:
    """Returns the output's project path."""
    path = step.run.project.relative(step.run.project.for_reading(brief.output))
    step.note(f"{path} is still fresh and answers the same prompt, so nothing was sent.")
    step.output(path)
    return path


def answered_at(step: Step) -> datetime:
    """When the attempt had its answer, however much later it is saved."""
    sends = step.run.journal.sends.of_attempt(step.record)
    ended = max(send.ended_at or 0 for send in sends if send.state == "answered")
    return datetime.fromtimestamp(ended, UTC).astimezone()


def show_sources(step: Step, brief: Brief, replies: Sequence[Reply]) -> tuple[list[Citation], str]:
    """The citations of the whole chat, and a note if they do not keep to the `sites`."""
    citations = list(dict.fromkeys(citation for reply in replies for citation in reply.citations))
    if citations:
        step.show_table("sources", [{"title": c.title, "url": c.url} for c in citations])
    if note := _sites_note(brief.runbook.sites, citations):
        step.note(note)
    return citations, note


@contextmanager
def saving() -> Generator[None]:
    """A path that went bad while the model wrote is a failed save, which keeps the answer."""
    try:
        yield
    except InvalidInput as error:
        raise SaveFailed(f"The answer could not be saved: {error}") from error


def save_answer(
    step: Step,
    brief: Brief,
    text: str,
    answer: tuple[int, int],
    *,
    reusable: bool,
    records: Mapping[Path, bytes],
    exports: Mapping[Path, bytes],
) -> str:
    """Write the output and all that goes with it, or nothing. Returns its project path.

    `answer` is the part of `text` that the model wrote.
    """
    run, project = step.run, step.run.project
    output, content = project.for_writing(brief.output), text.encode(errors="replace")
    records = dict(records)
    if reusable and (brief.runbook.fresh_for or keeps_history(brief)):
        receipt = Receipt(
            question=brief.question,
            content=digest(content),
            answer=answer,
            clock=run.clock,
            answered_at=answered_at(step),
        )
        records[receipt_path(project, brief.output)] = receipt.model_dump_json().encode()
    write_together({**records, **exports, output: content})
    for path in (output, *exports):
        step.output(project.relative(path))
    return project.relative(output)


def will_save(step: Step, brief: Brief) -> bool:
    if brief.output and step.run.trial:
        step.log(f"This is a trial, so {brief.output} stays as it is.")
    return bool(brief.output) and not step.run.trial


def keeps_history(brief: Brief) -> bool:
    """An answer saved elsewhere, such as one of a hundred items, is not the file's own result."""
    return brief.output == brief.runbook.output


def _sites_note(sites: Sequence[str], citations: Sequence[Citation]) -> str:
    if not sites:
        return ""
    links = (citation.url for citation in citations if citation.url.lower().startswith("http"))
    hosts = dict.fromkeys(host for link in links if (host := host_of(link)))
    if not hosts:
        return f"The answer cites no web page, so it may not come from {', '.join(sites)}."
    others = [host for host in hosts if not any(f".{host}".endswith(f".{s}") for s in sites)]
    if others:
        named = ", ".join(others[:_MAX_HOSTS_NAMED])
        return f"The answer cites sites outside {', '.join(sites)}: {named}."
    return ""
