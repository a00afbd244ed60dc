"""Runs a child process: no shell, no window, no input, bounded output, and an end."""

import contextlib
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from ..errors import InvalidFile, StepFailed
from ..text import decode
from .process_trees import MARK, end_orphans, registered_tree

__all__ = ["Ending", "end_orphans", "run_process"]

STREAMED_LINES = 500
LINE_BYTES = 2000
TAIL_BYTES = 20_000
_POLL_SEC = 0.05
# A program that the child left running may hold the pipe open for good.
_LAST_OUTPUT_SEC = 1
_PRIVATE_PREFIXES = ("PREFECT_", "SORTIE_")
_INSIDE_A_CHARACTER = bytes(range(0x80, 0xC0))
_NO_WINDOW = subprocess.CREATE_NO_WINDOW if sys.platform == "win32" else 0


@dataclass(frozen=True)
class Ending:
    how: Literal["exited", "timed_out", "stopped"]
    code: int
    tail: str
    """The end of what it printed, errors included."""
    cut: bool
    """It printed more lines than were streamed."""


def run_process(
    command: Sequence[str],
    *,
    folder: Path,
    home: Path,
    timeout: float,
    variables: Mapping[str, str] | None = None,
    on_line: Callable[[str], None] = lambda _: None,
    should_stop: Callable[[], bool] = lambda: False,
) -> Ending:
    """Run `command` in `folder`. The callbacks are called on this thread.

    A timeout, a stop or an exception ends all that it started. When it exits by itself, what it
    left running on purpose, such as an opened workbook, stays.
    """
    with registered_tree(home) as tree:
        child = _start(command, folder, {**(variables or {}), MARK: tree.mark})
        how = "stopped"
        try:
            tree.started(child.pid)
            assert child.stdout
            output = _Output(child.stdout)
            deadline = time.monotonic() + timeout
            while child.poll() is None and not should_stop() and time.monotonic() < deadline:
                if not output.hand_one(on_line):
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        child.wait(_POLL_SEC)
            if child.poll() is not None:
                how = "exited"
            elif time.monotonic() >= deadline:
                how = "timed_out"
        finally:
            if how != "exited":
                tree.end()
                child.kill()
            child.wait()
    output.join(_LAST_OUTPUT_SEC)
    while output.hand_one(on_line):
        pass
    return Ending(how, child.returncode, output.tail(), output.cut)


def _start(
    command: Sequence[str], folder: Path, variables: Mapping[str, str]
) -> subprocess.Popen[bytes]:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name == "SORTIE_HOME" or not name.upper().startswith(_PRIVATE_PREFIXES)
    }
    try:
        return subprocess.Popen(
            command,
            cwd=folder,
            env={**inherited, "PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8", **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            creationflags=_NO_WINDOW,
        )
    except OSError as error:
        raise StepFailed(
            f"could not be started ({error.strerror})",
            place=command[0],
            way_out="Check that it is installed, and that you may run it.",
        ) from error


class _Output(threading.Thread):
    """Drains the pipe, so that the child never waits. Keeps the first lines and the last bytes."""

    def __init__(self, pipe: IO[bytes]) -> None:
        super().__init__(daemon=True)
        self.cut = False
        self._pipe = pipe
        self._lines = queue.SimpleQueue[bytes]()
        self._count = 0
        self._last = b""
        self.start()

    def run(self) -> None:
        unfinished = b""
        with self._pipe:
            while chunk := os.read(self._pipe.fileno(), 65_536):
                self._last = (self._last + chunk)[-TAIL_BYTES:]
                if not self.cut:
                    *lines, unfinished = (unfinished + chunk).split(b"\n")
                    unfinished = unfinished[: LINE_BYTES + 1]
                    for line in lines:
                        self._keep(line)
        if unfinished:
            self._keep(unfinished)

    def hand_one(self, on_line: Callable[[str], None]) -> bool:
        if self._lines.empty():
            return False
        line = self._lines.get()
        if len(line) > LINE_BYTES:
            # A cut inside a character would make the whole line read as another encoding.
            on_line(_text(line[:LINE_BYTES].rstrip(_INSIDE_A_CHARACTER)[:-1]) + "…")
        else:
            on_line(_text(line))
        return True

    def tail(self) -> str:
        last = self._last
        if len(last) < TAIL_BYTES:
            return _text(last)
        return "…" + _text(last.lstrip(_INSIDE_A_CHARACTER))

    def _keep(self, line: bytes) -> None:
        self._count += 1
        self.cut = self._count > STREAMED_LINES
        if not self.cut:
            self._lines.put(line)


def _text(printed: bytes) -> str:
    try:
        return decode(printed, "output").text.rstrip("\n")
    except InvalidFile:
        return printed.replace(b"\0", b"").decode("utf-8", "replace")
