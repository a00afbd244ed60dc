"""The fetch step: a prompt whose answer is saved as Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import SaveFailed
from ..models import Reply, StepResult
from ..workspace.paths import is_file
from ..workspace.results import fetch_document, history_path, modified_at, previous_content
from . import answers
from .artifacts import fenced
from .attachments import Attachment
from .brief import Brief, Overrides, freeze
from .corrections import ask_until_valid
from .step import Step


@dataclass(frozen=True)
class _Text:
    text: str
    faults: tuple[str, ...]


def run_fetch(
    step: Step,
    name: str,
    *,
    inputs: Sequence[str | Attachment] = (),
    save: str | None = None,
    export: bool = True,
    options: Overrides | None = None,
    review: answers.Review | None = None,
) -> StepResult:
    """Ask the fetch `name`. The answer goes to `save`, else (with `export`) to its own file."""
    brief = freeze(
        step, name, ("fetch",), inputs=inputs, save=save, export=export, overrides=options
    )
    return answer_fetch(step, brief, review)


def answer_fetch(step: Step, brief: Brief, review: answers.Review | None) -> StepResult:
    if (saved := answers.reusable_answer(step, brief)) is not None:
        return StepResult(text=saved, path=answers.report_reuse(step, brief))

    replies: list[Reply] = []

    def read(reply: Reply) -> _Text:
        replies.append(reply)
        text = reply.text.replace("\r\n", "\n").strip()
        if reply.cut_off:
            return _Text(text, ("The reply was cut off before its end.",))
        return _Text(text, () if text else ("The reply is empty.",))

    chat = brief.conversation(step)
    message, files, result = brief.prompt, brief.uploads(step), StepResult()
    while message:
        answer = ask_until_valid(
            step, chat, message, read, files=files, correction_prompt="fetch_correction"
        )
        result = StepResult(text=answer.text)
        message, files = review(result, chat) if review else "", []

    citations, off_site = answers.show_sources(step, brief, replies)
    doubt = answers.UNCERTAIN if replies[-1].uncertain else ""
    said = (note for reply in replies for note in reply.notes)
    notes = list(dict.fromkeys(filter(None, (doubt, *brief.notes, *said, off_site))))
    text, start = fetch_document(
        brief.runbook, answers.answered_at(step), notes, result.text, citations
    )
    step.show_markdown("answer", fenced(text, "markdown"))
    path = ""
    if answers.will_save(step, brief):
        span = (start, start + len(result.text))
        with answers.saving():
            records = _replaced_answer(step, brief, text)
            path = answers.save_answer(
                step, brief, text, span, reusable=not doubt, records=records, exports={}
            )
    return replace(result, reason=doubt, path=path)


def _replaced_answer(step: Step, brief: Brief, text: str) -> dict[Path, bytes]:
    """The history entry for the answer that is about to be replaced."""
    project = step.run.project
    output = project.for_writing(brief.output)
    if not (answers.keeps_history(brief) and is_file(output)):
        return {}
    old = previous_content(project, brief.output)
    if old is None:
        raise SaveFailed(
            "could not be read, so it cannot be kept in the history and was not replaced",
            place=str(output),
            way_out="Close the program that holds it, or move it away.",
        )
    if old == text.encode(errors="replace"):
        return {}  # A replay: the old answer is in the history already.
    return {history_path(project, brief.runbook.name, ".md", modified_at(output), old): old}
