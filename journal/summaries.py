"""What runs have done, read for many at once and without their prompts and results."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import BindParameter
from sqlmodel import col, func, select

from .store import Store
from .tables import Event, RunRecord, Send, StepRecord

_IDS_PER_QUERY = 500
_IDS = BindParameter[Any]("ids", expanding=True, required=True)
_ERRORS = select(RunRecord.id, RunRecord.error).where(col(RunRecord.id).in_(_IDS))
_MESSAGES = (
    select(Send.run_id, func.sum(Send.messages))
    .where(col(Send.run_id).in_(_IDS))
    .group_by(Send.run_id)
)
_STEPS = (
    select(StepRecord.run_id, StepRecord.key, StepRecord.state, StepRecord.error)
    .where(col(StepRecord.run_id).in_(_IDS))
    .order_by(col(StepRecord.id))
)
_EVENTS = (
    select(Event.run_id, Event.kind, Event.step, Event.text)
    .where(col(Event.run_id).in_(_IDS), col(Event.kind).in_(("note", "output")))
    .group_by(Event.run_id, Event.kind, Event.step, Event.text)  # A replay tells them again.
    .order_by(func.min(Event.id))
)


class StepSummary(NamedTuple):
    key: str
    state: str
    error: str


@dataclass
class Summary:
    error: str = ""
    messages: int = 0
    steps: list[StepSummary] = field(default_factory=list[StepSummary])
    notes: list[tuple[str, str]] = field(default_factory=list[tuple[str, str]])
    """Each with its step."""
    outputs: list[str] = field(default_factory=list[str])


class Summaries(Store):
    def of(self, run_ids: Sequence[str]) -> dict[str, Summary]:
        """A run that has not begun has an empty one."""
        found = {run_id: Summary() for run_id in run_ids}
        for start in range(0, len(run_ids), _IDS_PER_QUERY):
            ids = run_ids[start : start + _IDS_PER_QUERY]
            for run_id, error in self._rows(_ERRORS, ids=ids):
                found[run_id].error = error
            for run_id, messages in self._rows(_MESSAGES, ids=ids):
                found[run_id].messages = messages
            for run_id, *step in self._rows(_STEPS, ids=ids):
                found[run_id].steps.append(StepSummary(*step))
            for run_id, kind, step, text in self._rows(_EVENTS, ids=ids):
                if kind == "note":
                    found[run_id].notes.append((step, text))
                else:
                    found[run_id].outputs.append(text)
        for summary in found.values():
            summary.outputs = list(dict.fromkeys(summary.outputs))
        return found
