"""Artifacts for the Prefect UI, written off the step's path."""

import logging
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any

from prefect.artifacts import create_markdown_artifact, create_table_artifact

from ..journal.sends import decode_reply
from ..journal.tables import Send

MAX_TABLE_ROWS = 500


class Publisher:
    def __init__(self, *, enabled: bool) -> None:
        self._enabled = enabled
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="artifacts")

    def table(self, key: str, description: str, rows: Sequence[Mapping[str, str]]) -> None:
        if len(rows) > MAX_TABLE_ROWS:
            description += f" (the first {MAX_TABLE_ROWS} of {len(rows)})"
        shown: list[dict[str, Any]] = [dict(row) for row in rows[:MAX_TABLE_ROWS]]
        self._submit(lambda: create_table_artifact(shown, _slug(key), description))

    def markdown(self, key: str, description: str, markdown: str) -> None:
        self._submit(lambda: create_markdown_artifact(markdown, _slug(key), description))

    def finish(self) -> None:
        self._worker.shutdown()

    def _submit(self, create: Callable[[], object]) -> None:
        def publish() -> None:
            try:
                create()
            except Exception:
                # The result is saved already. A dashboard that is away must not fail the run.
                logging.getLogger(__name__).exception("An artifact could not be written.")

        if self._enabled:
            self._worker.submit(copy_context().run, publish)


def fenced(text: str, label: str = "text") -> str:
    """Markdown that shows `text` as it is, whatever it holds."""
    longest = max(map(len, re.findall(r"`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{label}\n{text}\n{fence}"


def transcript(sends: Iterable[Send]) -> str:
    parts: list[str] = []
    for number, send in enumerate(sends, 1):
        parts += [f"### Message {number}, to {send.backend}", fenced(send.prompt)]
        if send.state == "answered":
            reply = decode_reply(send.reply)
            parts += ["**Reply (uncertain)**" if reply.uncertain else "**Reply**"]
            parts += [fenced(reply.text)]
        else:
            parts += ["**No reply**", fenced(send.error)]
    return "\n\n".join(parts)


def _slug(key: str) -> str:
    """Prefect takes only lowercase letters, digits and dashes."""
    return re.sub(r"[^a-z0-9]+", "-", key.lower()).strip("-")[:120]
