"""`batch`: many rows in one message, and no row asked about twice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from .. import exact_json
from ..errors import SortieError, StepFailed, Waiting
from ..graph.cost import batch_rounds
from ..graph.keys import item_key
from ..graph.model import Step as Definition
from ..graph.names import find_key, shorten, suggest
from ..graph.scope import Scope
from ..graph.values import describe, free_name
from ..journal.tables import StepRecord
from ..models import StepResult
from ..prompts import render
from ..replies.batch import read_batch
from ..replies.contract import Contract
from ..replies.values import MAX_FAULTS, is_object, key_text, quoted
from .asking import fresh_value, frozen_prompt, question_key
from .attachments import Attachment
from .brief import freeze
from .conversation import Conversation
from .graph_paths import check_target
from .judging import unmet
from .sheets import write_value
from .step import Step
from .step_options import conversation_on, input_files, overrides_of, placeholders_of

Row = dict[str, Any]
# The sentences and the fence around the rows.
_FRAME_CHARS = 2000


@dataclass(frozen=True)
class _Question:
    """What is asked about every row."""

    prompt: str
    contract: Contract
    chat: Callable[[Step], Conversation]
    definition: Definition
    """With what the runbook's header adds."""
    identity: Any
    """All that an answer depends on, besides its row."""
    uploads: tuple[Path, ...] = ()
    expect: str = ""


class RowBatches:
    """The batches of one step. Which rows go together is decided once, and kept by `step`."""

    def __init__(self, step: Step, definition: Definition, scope: Scope, rows: list[Any]) -> None:
        self._step = step
        self._definition = definition
        self._scope = scope
        self._save = scope.text(definition.save)
        if self._save:
            check_target(step.run.project, self._save)
        self._key, self._rows = _by_key(rows, definition.key)
        plan = step.remember("plan", self._plan)
        self._reused: dict[str, Row] = plan["reused"]
        self._packs: list[list[str]] = plan["packs"]
        self._required: list[str] = plan["required"]
        self.count = len(self._packs)

    def ask(self, step: Step, number: int) -> StepResult:
        step.retries = self._definition.retries
        answers = self._answers_so_far(step.record, step.record.attempt - 1)
        try:
            self._ask_for(step, self._packs[number - 1], answers)
        except SortieError as error:
            if not (isinstance(error, Waiting) or step.run.stop.is_set()):
                # Paid for and right, so a retry asks only for the rest.
                step.remember(self._partial, lambda: answers)
            raise
        return StepResult(data=answers)

    def finish(self, results: Sequence[StepResult]) -> StepResult:
        run, answers = self._step.run, dict(self._reused)
        for number, result in enumerate(results, 1):
            if result.ok:
                answers |= result.data
            elif record := run.journal.steps.get(run.id, item_key(self._step.key, number)):
                answers |= self._answers_so_far(record, record.attempt)
        rows = [self._merged(row, answers.get(name, {})) for name, row in self._rows.items()]
        failed = [row for name, row in self._rows.items() if name not in answers]
        path = write_value(self._step, self._save, rows) if self._save and not failed else ""
        return StepResult(data=rows, path=path, failed=failed)

    @property
    def _partial(self) -> str:
        return f"answers within attempt {self._step.record.attempt}"

    def _answers_so_far(self, record: StepRecord, attempt: int) -> dict[str, Row]:
        earlier = StepRecord(run_id=record.run_id, key=record.key, attempt=attempt)
        return Step(self._step.run, earlier).recall(self._partial) or {}

    def _plan(self) -> dict[str, Any]:
        step, question = self._step, self._question(self._step)
        room = step.run.settings.prompt_char_budget - len(question.prompt) - _FRAME_CHARS
        reused: dict[str, Row] = {}
        packs: list[list[str]] = []
        used = 0
        for name, row in self._rows.items():
            answer = fresh_value(step, question.definition, self._kept_as(question, row))
            if answer and not self._objection(question, row, answer):
                reused[name] = answer
                continue
            size = len(exact_json.dumps(row)) + 2
            if not packs or len(packs[-1]) == self._definition.batch or used + size > room:
                packs.append([])
                used = 0
            packs[-1].append(name)
            used += size
        if reused:
            step.note(f"{len(reused):,} of {len(self._rows):,} rows are unchanged and still fresh.")
        if any(len(pack) != self._definition.batch for pack in packs[:-1]):
            step.note("Some batches hold fewer rows, so that their prompts are not too long.")
        required = [*question.contract.required, *question.contract.required_item_fields]
        return {"reused": reused, "packs": packs, "required": required}

    def _question(self, step: Step) -> _Question:
        """Frozen by each batch for itself, so that a retry asks from the file as it is now."""
        definition, scope = self._definition, self._scope
        if definition.kind == "ask":
            prompt = frozen_prompt(step, definition, scope, "step_ask", wants_json=False)
            route = definition.under(scope.route)
            chat = partial(conversation_on, route=route, sources=definition.sources)
            return _Question(prompt, Contract(instructions=prompt), chat, definition, prompt)
        brief = freeze(
            step,
            definition.target,
            ("runbook",),
            values=placeholders_of(definition, scope),
            inputs=input_files(definition, scope),
            export=False,
            overrides=overrides_of(definition, scope),
        )
        contract, runbook = brief.draft.contract, brief.runbook
        return _Question(
            brief.prompt,
            contract,
            brief.conversation,
            definition.model_copy(update={"fresh_for": runbook.fresh_for}),
            [brief.question, contract.required, contract.required_item_fields, runbook.expect],
            tuple(brief.uploads(step)),
            runbook.expect,
        )

    def _kept_as(self, question: _Question, row: Row) -> str:
        return question_key(self._step, self._definition, self._scope, question.identity, row)

    def _ask_for(self, step: Step, pack: list[str], answers: dict[str, Row]) -> None:
        question, expect = self._question(step), self._definition.expect
        chat, faults = question.chat(step), list[str]()
        for _ in range(batch_rounds(self._definition)):
            rows = [self._rows[name] for name in pack if name not in answers]
            listed = ",\n".join(map(exact_json.dumps, rows))
            message = render(
                "step_batch_again" if faults else "step_batch",
                request=question.prompt,
                faults=faults[:MAX_FAULTS],
                hint=self._scope.text(expect.hint) if expect else "",
                count=len(rows),
                key=self._key,
                items_key=question.contract.items_key,
                rows=Attachment("", f"[\n{listed}\n]", "json").fenced,
            )
            reply = chat.ask(message, () if faults else question.uploads)
            asked = [row[self._key] for row in rows]
            batch = read_batch(
                reply.text, self._key, asked, question.contract, cut_off=reply.cut_off
            )
            for note in batch.notes:
                step.note(note)
            faults = list(batch.faults)
            for name, answer in batch.results.items():
                if objection := self._objection(question, self._rows[name], answer):
                    subject = f"{self._key} {quoted(answer[self._key])}"
                    faults.append(f"The result for {subject} is not usable: {objection}")
                    continue
                answers[name] = answer
                if question.definition.fresh_for and not reply.uncertain:
                    kept_as = self._kept_as(question, self._rows[name])
                    step.run.journal.kept.put(step.run.project_key, kept_as, answer)
            if not faults:
                return
        missing = sum(name not in answers for name in pack)
        raise StepFailed(
            "\n- ".join(
                [f"{missing} of {len(pack)} rows got no usable result:", *faults[:MAX_FAULTS]]
            ),
            way_out=f"`sortie retry {step.run.id[:8]}` asks only for those.",
        )

    def _objection(self, question: _Question, row: Row, answer: Row) -> str:
        if len(answer) == 1:
            return f"it holds nothing but the {self._key}."
        definition, items_key = self._definition, question.contract.items_key
        whole = {items_key: [answer]} if items_key else answer
        scope = self._scope.knowing({definition.as_: row})
        scope = scope.knowing(vars(StepResult(data=answer)))
        that = definition.expect.that if definition.expect else ""
        return unmet(question.expect, scope.knowing({"data": whole})) or unmet(that, scope)

    def _merged(self, row: Row, answer: Row) -> Row:
        """An answer fills empty cells and those its runbook requires. It changes no others."""
        merged, required = dict(row), dict.fromkeys(self._required)
        for field, value in answer.items():
            own = find_key(row, field)
            if own is None:
                merged[field] = value
            elif key_text(value) == key_text(row[own]):
                continue
            elif row[own] in (None, "") or find_key(required, field):
                merged[own] = value
            else:
                merged[free_name(own, dict.fromkeys([*merged, *answer]))] = value
        return merged


def _by_key(rows: list[Any], key: str) -> tuple[str, dict[str, Row]]:
    """The key as the rows spell it, and the rows by its text."""
    by_key: dict[str, Row] = {}
    for position, row in enumerate(rows, 1):
        if not is_object(row):
            raise StepFailed(
                f"A `batch` needs rows with fields, but item {position} is {describe(row)}."
            )
        key = find_key(row, key) or key if position == 1 else key
        name = key_text(row.get(key))
        if key not in row:
            raise StepFailed(f"Row {position} has no field `{key}`.", way_out=suggest(key, row))
        if not name or name in by_key:
            cause = f"has the {key} {shorten(name)} of an earlier row" if name else f"has no {key}"
            way_out = "Choose a `key` that every row has, and no two share."
            raise StepFailed(f"Row {position} {cause}.", way_out=way_out)
        by_key[name] = row
    return key, by_key
