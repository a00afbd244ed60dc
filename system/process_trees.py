"""Finds and ends everything that a child process started, also after its parent died.

Each tree carries a random mark in its environment, which descendants inherit however they are
re-parented. A process id alone is never trusted, since the system gives ids out again.
"""

import contextlib
import json
import os
import secrets
import sys
import time
from collections.abc import Generator
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

MARK = "SORTIE_PROCESS_TREE"
_GRACE_SEC = 2
_GIVE_UP_SEC = 10


class Tree:
    def __init__(self, record: Path) -> None:
        self.mark = record.stem
        self._record = record

    def started(self, pid: int) -> None:
        """Note the first process, which may yet replace its environment."""
        with contextlib.suppress(psutil.Error, OSError):
            self._record.write_text(json.dumps([pid, psutil.Process(pid).create_time()]), "ascii")

    def end(self) -> bool:
        """Ask its processes to stop, then make them. Whether there were any."""
        members = self._members(set())
        had_members, began = bool(members), time.monotonic()
        for process in members:
            with contextlib.suppress(psutil.Error):
                process.terminate()
        while members and (waited := time.monotonic() - began) < _GIVE_UP_SEC:
            time.sleep(0.02)
            members = self._members(members)
            for process in members if waited > _GRACE_SEC else ():
                with contextlib.suppress(psutil.Error):
                    process.kill()
        return had_members

    def _members(self, known: set[psutil.Process]) -> set[psutil.Process]:
        first = None
        with contextlib.suppress(OSError, ValueError):
            first = json.loads(self._record.read_bytes())
        everyone = [process for process in _processes() if process.pid != os.getpid()]
        members: set[psutil.Process] = set()
        for process in everyone:
            with contextlib.suppress(psutil.Error, OSError):
                if (
                    process in known
                    or [process.pid, process.create_time()] == first
                    or process.environ().get(MARK) == self.mark
                ):
                    members.update([process, *process.children(recursive=True)])
        if first and any(_session_of(member) == first[0] for member in members):
            members.update(process for process in everyone if _session_of(process) == first[0])
        return members.intersection(everyone)


@contextlib.contextmanager
def registered_tree(home: Path) -> Generator[Tree]:
    """A tree that `end_orphans` ends if this process dies inside the block."""
    record = home / "processes" / f"{secrets.token_hex(16)}.json"
    record.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(record.with_suffix(".lock")):
            record.touch()
            try:
                yield Tree(record)
            finally:
                record.unlink(missing_ok=True)
    finally:
        _drop_lock(record)


def end_orphans(home: Path) -> int:
    """End the trees whose owner died. Returns how many were still running."""
    ended = 0
    for record in (home / "processes").glob("*.json"):
        with contextlib.suppress(Timeout):
            with FileLock(record.with_suffix(".lock"), timeout=0):
                if record.exists():
                    ended += Tree(record).end()
                    record.unlink(missing_ok=True)
            _drop_lock(record)
    return ended


def _drop_lock(record: Path) -> None:
    with contextlib.suppress(OSError):
        record.with_suffix(".lock").unlink()


def _processes() -> Generator[psutil.Process]:
    # Not process_iter, whose cached objects may describe an earlier owner of the id.
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.status() != psutil.STATUS_ZOMBIE:
                yield process


def _session_of(process: psutil.Process) -> int | None:
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            return os.getsid(process.pid)
    return None
