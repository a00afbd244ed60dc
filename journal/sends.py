"""Every message that left, and every reply that came back."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter
from sqlmodel import col, delete, func, select, update

from ..models import Reply
from .database import Store
from .tables import Send, StepRecord

_REPLY = TypeAdapter(Reply)


class Sends(Store):
    def add(self, send: Send) -> None:
        with self._session() as session:
            session.add(send)

    def change(self, send: Send, **values: Any) -> None:
        self._write(update(Send).filter_by(id=send.id), values, at_once=set(values) != {"partial"})
        send.sqlmodel_update(values)

    def discard(self, send: Send) -> None:
        """Forget a message that never left."""
        with self._session() as session:
            session.exec(delete(Send).filter_by(id=send.id))

    def of_turn(self, step: StepRecord, conversation: str, turn: int) -> Sequence[Send]:
        return self._matching(
            run_id=step.run_id,
            step=step.key,
            attempt=step.attempt,
            conversation=conversation,
            turn=turn,
        )

    def of_attempt(self, step: StepRecord) -> Sequence[Send]:
        return self._matching(run_id=step.run_id, step=step.key, attempt=step.attempt)

    def of_run(self, run_id: str) -> Sequence[Send]:
        return self._matching(run_id=run_id)

    def reply_under_way(self, run_id: str) -> str | None:
        """The text so far of the reply that this run is waiting for, if it is waiting."""
        query = select(Send.partial).filter_by(run_id=run_id, state="open")
        with self._session() as session:
            return session.exec(query).first()

    def messages(self, run_id: str) -> int:
        query = select(func.sum(Send.messages)).where(Send.run_id == run_id)
        with self._session() as session:
            return session.exec(query).one() or 0

    def _matching(self, **values: Any) -> Sequence[Send]:
        with self._session() as session:
            return session.exec(select(Send).filter_by(**values).order_by(col(Send.id))).all()


def encode_reply(reply: Reply) -> str:
    # Through `json`, because pydantic refuses a text with half of a surrogate pair.
    return json.dumps(_REPLY.dump_python(reply), default=str, ensure_ascii=False)


def decode_reply(text: str) -> Reply:
    return _REPLY.validate_python(json.loads(text))
