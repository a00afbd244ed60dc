"""Forgetting old runs."""

from collections.abc import Sequence

from sqlmodel import col, delete, select

from .database import Store
from .tables import Approval, Event, KeptValue, Memo, RunRecord, Send, StepRecord

# The schedules' own records are state, not history.
_LASTING_KEYS = "schedules:"


class Pruning(Store):
    def without_outcome(self) -> Sequence[str]:
        with self._session() as session:
            return session.exec(select(RunRecord.id).where(col(RunRecord.ended_at).is_(None))).all()

    def ended_before(self, moment: float) -> Sequence[str]:
        with self._session() as session:
            return session.exec(select(RunRecord.id).where(col(RunRecord.ended_at) < moment)).all()

    def forget_run(self, run_id: str) -> None:
        """A lasting approval outlives the run that asked for it."""
        with self._session() as session:
            for table in (Send, Memo, Event, StepRecord):
                session.exec(delete(table).filter_by(run_id=run_id))
            stands = col(Approval.lasting) & col(Approval.approved).is_(True)
            session.exec(delete(Approval).filter_by(run_id=run_id).where(~stands))
            session.exec(delete(RunRecord).filter_by(id=run_id))

    def forget_values_before(self, moment: float) -> None:
        lasting = col(KeptValue.key).startswith(_LASTING_KEYS)
        with self._session() as session:
            session.exec(delete(KeptValue).where(col(KeptValue.saved_at) < moment, ~lasting))
