"""The `ask` and `check` steps: a prompt that is written in the job itself."""

from dataclasses import dataclass
from typing import Any

from .. import exact_json
from ..bridge.backend import Exchange
from ..graph.expressions import references
from ..graph.model import Step as Definition
from ..graph.names import find_key, fold
from ..graph.scope import Scope
from ..journal.sends import decode_reply
from ..journal.tables import StepRecord
from ..models import Reply, StepResult
from ..replies.contract import Contract
from ..replies.result import read_result
from ..workspace.results import digest
from .answers import UNCERTAIN, saving
from .attachments import gather
from .conversation import Conversation
from .corrections import ask_until_valid
from .graph_paths import check_target
from .judging import Expectation, ask_for_verdict, prompt_with
from .sheets import write_value
from .step import Step
from .step_options import conversation_on, criteria_of, input_files

_CHAT = "chat"
_DATA_FORMATS = (".json", ".xlsx", ".csv")
# The headings and fences around the inputs.
_FRAME_CHARS = 1000


@dataclass(frozen=True)
class _Answer:
    result: StepResult
    faults: tuple[str, ...] = ()


def run_ask(step: Step, definition: Definition, scope: Scope) -> StepResult:
    save = scope.text(definition.save)
    if save and step.recall("prompt") is None:
        check_target(step.run.project, save)
    saves_data = save.lower().endswith(_DATA_FORMATS)
    wants_json = saves_data or _expects_data(definition)
    prompt = frozen_prompt(step, definition, scope, "step_ask", wants_json=wants_json)
    chat = _chat(step, definition, scope)
    question = question_key(step, definition, scope, prompt, [turn.answer for turn in chat.history])
    kept = step.remember("fresh", lambda: fresh_value(step, definition, question), at_once=False)
    if kept:
        step.note("The answer to this prompt is still fresh, so nothing was sent.")
        text, data, reason = kept["text"], kept["data"], ""
        step.remember("reused turn", lambda: [prompt, text])
    else:
        result = _converse(step, chat, prompt, Expectation(step, definition, scope), wants_json)
        text, data, reason = result.text, result.data, result.reason
        if definition.fresh_for and not reason:
            step.run.journal.kept.put(step.run.project_key, question, {"text": text, "data": data})
    with saving():
        path = write_value(step, save, data if saves_data else text) if save else ""
    return StepResult(text=text, data=data, reason=reason, path=path)


def run_check(step: Step, definition: Definition, scope: Scope) -> StepResult:
    flags = {"about_answer": False, "about_last_answer": False}
    prompt = frozen_prompt(step, definition, scope, "step_check", **flags)
    chat = _chat(step, definition, scope)
    verdict = ask_for_verdict(step, chat, prompt)
    ok, reason = bool(verdict.ok), verdict.reason
    step.log(f"{'Yes' if ok else 'No'}. {reason}")
    result = StepResult(ok, reason, {"ok": ok, "reason": reason}, reason)
    return Expectation(step, definition, scope).require(result, chat)


def frozen_prompt(
    step: Step, definition: Definition, scope: Scope, template: str, **flags: bool
) -> str:
    """The attempt's one prompt, whatever happens to its input files before a replay."""

    def compose() -> str:
        settings, request = step.run.settings, scope.text(definition.target).strip()
        room = min(settings.result_char_budget, settings.prompt_char_budget - len(request))
        files = input_files(definition, scope)
        attached = gather(step.run.project, (), files, room - _FRAME_CHARS * (1 + len(files)))
        for note in attached.notes:
            step.note(note)
        return prompt_with(template, request, attached.inputs, definition.sources, **flags)

    return step.remember("prompt", compose, at_once=False)


def question_key(step: Step, definition: Definition, scope: Scope, *content: Any) -> str:
    """The name under which an answer is kept: all that was asked, of whom, and how judged."""
    route = definition.under(scope.route)
    asked = [route.backend or step.run.settings.backend, route.model, *content]
    asked.append(criteria_of(definition, scope))
    return f"answer {digest(exact_json.dumps(asked, sort_keys=True).encode(errors='replace'))}"


def fresh_value(step: Step, definition: Definition, question: str) -> Any:
    """The kept answer, if it is young enough. A step that is done again asks anew."""
    if not definition.fresh_for or step.record.attempt > 1:
        return None
    return step.run.journal.kept.get(step.run.project_key, question, definition.fresh_for)


def _expects_data(definition: Definition) -> bool:
    that = definition.expect.that if definition.expect else ""
    paths = [tuple(map(fold, path)) for path in references(that)] if that else []
    return any(path[0] == "data" or path[:2] == (fold(definition.name), "data") for path in paths)


def _converse(
    step: Step, chat: Conversation, prompt: str, expectation: Expectation, wants_json: bool
) -> StepResult:
    def read(reply: Reply) -> _Answer:
        text = reply.text.replace("\r\n", "\n").strip()
        if reply.cut_off or not text:
            fault = "The reply was cut off before its end." if text else "The reply is empty."
            return _Answer(StepResult(), (fault,))
        found = read_result(text, Contract())
        # A figure in brackets does not turn a written answer into data.
        is_data = wants_json or "```json" in text or 2 * len(found.text) > len(text)
        doubt = UNCERTAIN if reply.uncertain else ""
        result = StepResult(text=text, data=found.data if is_data else None, reason=doubt)
        return _Answer(result, found.faults if wants_json else ())

    correction = "runbook_correction" if wants_json else "fetch_correction"
    while True:
        result = ask_until_valid(step, chat, prompt, read, correction_prompt=correction).result
        if not (prompt := expectation.review(result, chat)):
            return result


def _chat(step: Step, definition: Definition, scope: Scope) -> Conversation:
    chat = conversation_on(step, definition.under(scope.route), _CHAT, definition.sources)
    if definition.continues:
        key = scope.keys[find_key(scope.keys, definition.continues) or ""]
        earlier = step.run.journal.steps.get(step.run.id, key)
        turns = step.remember("earlier turns", lambda: _turns(step, earlier) if earlier else [])
        chat.history += [Exchange(*turn) for turn in turns]
    return chat


def _turns(step: Step, record: StepRecord) -> list[list[str]]:
    """The whole chat of another step, as prompts and answers."""
    other = Step(step.run, record)
    sent = [
        [send.prompt, decode_reply(send.reply).text]
        for send in step.run.journal.sends.of_attempt(record)
        if send.conversation.startswith(_CHAT) and send.state == "answered"
    ]
    return [
        *(other.recall("earlier turns") or ()),
        *(sent or filter(None, [other.recall("reused turn")])),
    ]
