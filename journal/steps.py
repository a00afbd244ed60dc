"""Steps, their attempts, and what an attempt remembers."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any

from sqlmodel import col, insert, select, update

from .. import exact_json
from ..models import StepResult
from .database import Store
from .tables import Memo, RunRecord, StepRecord


class Steps(Store):
    def get(self, run_id: str, key: str) -> StepRecord | None:
        with self._session() as session:
            return session.exec(select(StepRecord).filter_by(run_id=run_id, key=key)).first()

    def of_run(self, run_id: str) -> Sequence[StepRecord]:
        query = select(StepRecord).filter_by(run_id=run_id).order_by(col(StepRecord.id))
        with self._session() as session:
            return session.exec(query).all()

    def save(self, record: StepRecord) -> None:
        with self._session() as session:
            session.add(record)

    def reopen(self, run_id: str, redo: Iterable[str] = ()) -> None:
        """Begin a retry: what did not complete may run again, and `redo` starts anew."""
        steps = update(StepRecord).filter_by(run_id=run_id)
        with self._session() as session:
            for key in redo:
                session.exec(steps.filter_by(key=key).values(closed=True, state="scheduled"))
            unfinished = steps.where(col(StepRecord.state) != "completed")
            session.exec(unfinished.filter_by(closed=True).values(attempt=StepRecord.attempt + 1))
            session.exec(unfinished.values(state="scheduled", closed=False, error="", result=""))
            session.exec(
                update(RunRecord).filter_by(id=run_id).values(outcome="", error="", ended_at=None)
            )

    def recall(self, step: StepRecord, name: str) -> Memo | None:
        with self._session() as session:
            return session.get(Memo, (step.run_id, step.key, step.attempt, name))

    def remember(self, step: StepRecord, name: str, value: Any) -> Memo:
        memo = Memo(
            run_id=step.run_id,
            step=step.key,
            attempt=step.attempt,
            name=name,
            value=exact_json.dumps(value),
        )
        self._write(insert(Memo), memo.model_dump())
        return memo


def encode_result(result: StepResult) -> str:
    return exact_json.dumps({field.name: getattr(result, field.name) for field in fields(result)})


def decode_result(text: str) -> StepResult:
    return StepResult(**exact_json.loads(text))
