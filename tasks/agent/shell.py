"""Runs a command line in the project, as part of the task's change set, and at most once."""

import contextlib
import os
import shutil
import sys
from collections.abc import Generator
from pathlib import Path

from pydantic import BaseModel

from ...errors import InvalidInput
from ...system.interpreters import batch_command
from ...system.processes import run_process
from ...workspace.code.secrets import mask_secrets
from ..attachments import Attachment
from ..change_set import settle_interrupted
from .bench import Bench, digest_of, tail_of
from .git import current_branch
from .records import Seen


class Ran(BaseModel):
    ok: bool
    ending: str
    output: str = ""
    """The end of what it printed, with secrets masked."""

    def shown(self, most: int) -> str:
        output = tail_of(self.output, most)
        return f"{self.ending}\n{Attachment('', output).fenced}" if output.strip() else self.ending


def run_in_shell(
    bench: Bench, what: str, command: str, timeout: float, *, rerunnable: bool = False
) -> Ran:
    """`what` tells it from the other commands of the action in hand."""
    mark = f"{bench.action_id} {what} started"

    def run() -> Ran:
        was_started = bench.step.recall(mark) is not None
        known = bench.step.remember(mark, lambda: _unchanged_files(bench))
        if was_started:
            settle_interrupted(bench.settings)
        if was_started and not rerunnable:
            bench.step.note(
                f"A command was cut off, and was not started again: {mask_secrets(command)}"
            )
            ran = Ran(ok=False, ending="cut off by an interruption; it may have done some of it")
        else:
            ran = _run(bench, command, timeout)
        # What the task's own command did to a file is not someone else's edit.
        for path in known:
            with contextlib.suppress(InvalidInput):
                if (digest := digest_of(bench.project.root / path)) != bench.state.seen[
                    path
                ].digest:
                    bench.state.seen[path] = Seen(digest=digest)
        bench.state.branch = current_branch(bench.project.root, bench.settings.home)
        return ran

    return bench.once(what, Ran, run)


def _run(bench: Bench, command: str, timeout: float) -> Ran:
    step, root, home = bench.step, bench.project.root, bench.settings.home
    # Python trusts a cached file of the same size and second, which a quick edit can be.
    variables = {"PATH": _search_path(bench), "PYTHONDONTWRITEBYTECODE": "1", "NO_COLOR": "1"}
    with _arguments(command, home) as arguments, bench.changes.watching(timeout, step.note):
        ending = run_process(
            arguments,
            folder=root,
            home=home,
            timeout=timeout,
            variables=variables,
            should_stop=step.should_stop,
        )
    step.raise_if_stopped()
    exited = ending.how == "exited"
    return Ran(
        ok=exited and ending.code == 0,
        ending=f"exit code {ending.code}" if exited else f"stopped after {timeout:g} seconds",
        output=mask_secrets(ending.tail),
    )


@contextlib.contextmanager
def _arguments(command: str, home: Path) -> Generator[list[str]]:
    """Either way, the lines stop at the first that fails."""
    if "\0" in command:
        raise InvalidInput("a command cannot hold a zero byte")
    if os.name != "nt":
        yield [shutil.which("bash") or "sh", "-ec", command]
        return
    # cmd.exe does not read the quoting of an argument list, so it gets a file.
    line = " && ".join(each for each in command.split("\n") if each.strip())
    batch = home / f"command-{os.urandom(6).hex()}.cmd"
    batch.write_bytes(f"@echo off\r\nchcp 65001 >nul\r\n{line}\r\n".encode())
    try:
        yield batch_command(str(batch), [])
    finally:
        batch.unlink(missing_ok=True)


def _search_path(bench: Bench) -> str:
    """The project's own Python comes first. Sortie's comes last, for a computer without one."""
    root, configured = bench.project.root, bench.settings.python
    folders = [root / ".venv" / ("Scripts" if os.name == "nt" else "bin")]
    if configured and (program := shutil.which(str(root / Path(configured).expanduser()))):
        folders.insert(0, Path(program).parent)
    inherited = os.environ.get("PATH", os.defpath)
    return os.pathsep.join(map(str, [*folders, inherited, Path(sys.executable).parent]))


def _unchanged_files(bench: Bench) -> list[str]:
    unchanged: list[str] = []
    for path, seen in bench.state.seen.items():
        with contextlib.suppress(InvalidInput):
            if digest_of(bench.project.root / path) == seen.digest:
                unchanged.append(path)
    return unchanged
