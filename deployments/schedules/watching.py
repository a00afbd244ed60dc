"""`watch`: a job starts once for each file that arrived or changed, when the file has settled."""

import fnmatch
import hashlib
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InvalidInput
from ...journal import open_journal
from ...workspace.changes.change_set import changes_of
from ...workspace.paths import fold, is_secret
from ..api import Api
from ..home import ServiceHome
from .ledger import FILE_INPUT, Applied
from .notices import Notices
from .runs import UNDER_WAY, WATCHED, in_states, runs_of

SETTLE_SEC = 3
PAUSED_LOOK_SEC = 30

_NOT_FILES = (
    *(".*", "~*", "*~", "*.tmp", "*.temp", "*.part", "*.partial", "*.crdownload", "*.download"),
    *("*.swp", "*.laccdb", "*.ldb", "desktop.ini", "thumbs.db", "__pycache__", "node_modules"),
)
_RECENT_RUNS = 200
_STARTED = {"start_time": {"is_null_": False}}
# A save is reported just after it is made. Some disks round a file's time up by two seconds.
_REPORTED_WITHIN_SEC = (-2, 30)


class Look(NamedTuple):
    size: int
    modified_ns: int


def matching_files(root: Path, patterns: Sequence[str]) -> dict[str, Look]:
    """By project path, without lock files, hidden files and what is still being copied."""
    found: dict[str, Look] = {}
    for pattern in patterns:
        written = fold(pattern.strip()).replace("\\", "/")
        names = [name for name in written.split("/") if name not in ("", ".")]
        if written.endswith(("/", "**")):
            names.append("*")
        found |= _matches(root, "", names, frozenset({0}))
    return {path: look for path, look in sorted(found.items()) if not is_secret(path)}


def _matches(
    folder: Path, prefix: str, names: list[str], places: frozenset[int]
) -> Iterator[tuple[str, Look]]:
    """`places`: the names of the pattern that the folder's children may stand for."""
    reached = set(places)
    for place, name in enumerate(names):
        if name == "**" and place in reached:
            reached.add(place + 1)
    try:
        children = list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return
    except OSError as error:  # Such as a drive that is away. Its files have not gone.
        raise InvalidInput(f"cannot be read ({error.strerror})", place=str(folder)) from error
    for child in children:
        name = fold(child.name)
        if any(fnmatch.fnmatchcase(name, pattern) for pattern in _NOT_FILES):
            continue
        onward = {
            place + (names[place] != "**")
            for place in reached
            if place < len(names) and fnmatch.fnmatchcase(name, names[place].replace("[", "[[]"))
        }
        if len(names) in onward and child.is_file(follow_symlinks=False):
            with suppress(FileNotFoundError):
                status = os.lstat(child)
                yield prefix + child.name, Look(status.st_size, status.st_mtime_ns)
        elif onward - {len(names)} and child.is_dir(follow_symlinks=False):
            yield from _matches(Path(child), f"{prefix}{child.name}/", names, frozenset(onward))


class Inbox:
    """One job's watched files. What it has seen is in the journal, so a restart misses none."""

    def __init__(self, api: Api, home: ServiceHome, applied: Applied) -> None:
        self._api = api
        self._home = home
        self._journal = open_journal(home.home)
        self._plan = applied.plan
        self._id = applied.deployment_id
        self._root = applied.plan.deployment.project or Path()
        self._key = f"schedules:files:{self._id}"
        stored: list[Any] = self._journal.kept.get("", self._key) or [[], 0, {}]
        self._patterns: list[str] = stored[0]
        self._round: int = stored[1]
        self._seen: dict[str, tuple[Look, str]] = {
            path: (Look(*look), digest) for path, (look, digest) in stored[2].items()
        }

    def begin(self) -> None:
        """Files that are there when a pattern first covers them have not arrived."""
        if self._patterns != list(self._plan.watch):
            files = matching_files(self._root, self._plan.watch)
            covered = matching_files(self._root, self._patterns) if files else {}
            self._seen = {path: seen for path, seen in self._seen.items() if path in files}
            self._seen |= {path: (files[path], "") for path in files.keys() - covered.keys()}
            self._patterns = list(self._plan.watch)
            self._save()

    def look(self, unsettled: dict[str, tuple[Look, float]], notices: Notices) -> float | None:
        """Start the runs that are due. Gives the seconds after which to look again, if any.

        `unsettled` is the caller's memory of how each new file looked, and since when.
        """
        files, now = matching_files(self._root, self._patterns), time.monotonic()
        new = {path: look for path, look in files.items() if self._look_of(path) != look}
        for path in [path for path, (look, _) in unsettled.items() if new.get(path) != look]:
            del unsettled[path]
        for path, look in new.items():
            unsettled.setdefault(path, (look, now))
        settled = {path: new[path] for path in new if now - unsettled[path][1] >= SETTLE_SEC}
        if settled and self._api.get(f"/deployments/{self._id}")["paused"]:
            return PAUSED_LOOK_SEC
        # What a run under way has written is known only once that run stops.
        if settled and runs_of(self._api, self._id, in_states(*UNDER_WAY), 1):
            return SETTLE_SEC
        if settled or self._seen.keys() - files.keys():
            self._seen = {path: seen for path, seen in self._seen.items() if path in files}
            self._take(settled, notices)
            self._save()
        return 1 if any(self._look_of(path) != look for path, look in new.items()) else None

    def _look_of(self, path: str) -> Look | None:
        return self._seen[path][0] if path in self._seen else None

    def _take(self, files: dict[str, Look], notices: Notices) -> None:
        saves, by_scripts = self._own_writes() if files else ({}, {})
        earliest, latest = _REPORTED_WITHIN_SEC
        for path, look in files.items():
            try:
                with (self._root / path).open("rb") as file:
                    digest = hashlib.file_digest(file, "sha256").hexdigest()
            except OSError:
                continue  # Still held by the program that writes it.
            modified = look.modified_ns / 1e9
            is_same = path in self._seen and self._seen[path][1] == digest
            if is_same or any(earliest <= at - modified <= latest for at in saves.get(path, ())):
                pass
            elif run_id := by_scripts.get((path, look)):
                cause = f"{path} changed while a script of this job ran, so it started no run."
                notices.note(run_id, cause)
                title = f"{self._plan.title} ({self._root.name}) passed over a watched file"
                notices.tell(title, cause, daily=f"passed over {self._id}")
            else:
                self._start(path, look)
            self._seen[path] = (look, digest)

    def _own_writes(self) -> tuple[dict[str, list[float]], dict[tuple[str, Look], str]]:
        """When the job's runs saved each file, and which run's script left a file as it is."""
        run_ids = {run["id"] for run in runs_of(self._api, self._id, _STARTED, _RECENT_RUNS)}
        saves: dict[str, list[float]] = {}
        for run_id in run_ids:
            for event in self._journal.events.after(run_id):
                if event.kind == "output":
                    saves.setdefault(event.text, []).append(event.at)
        by_scripts = {
            (path, Look(change.after.size, change.after.modified_ns)): record.run_id
            for record in changes_of(self._home.home, self._root).records()
            if record.run_id in run_ids
            for path, change in record.changes.items()
            if change.after
        }
        return saves, by_scripts

    def _start(self, path: str, look: Look) -> None:
        # After a crash before the save, the same file gives the same key.
        identity = hashlib.sha256(ascii((self._round, path, look)).encode()).hexdigest()
        takes_it = FILE_INPUT in map(fold, self._plan.deployment.inputs)
        deployment = self._api.get(f"/deployments/{self._id}")
        inputs: dict[str, str] = deployment["parameters"].get("inputs") or {}
        body = {
            "parameters": {"inputs": inputs | ({FILE_INPUT: path} if takes_it else {})},
            "tags": [WATCHED],
            "idempotency_key": f"file {self._id} {identity}",
        }
        self._api.post(f"/deployments/{self._id}/create_flow_run", body)

    def _save(self) -> None:
        self._round += 1
        seen = {path: [list(look), digest] for path, (look, digest) in self._seen.items()}
        self._journal.kept.put("", self._key, [self._patterns, self._round, seen])
