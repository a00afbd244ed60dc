"""The argument list that starts a script."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from ..errors import InvalidInput

# cmd.exe reads these even between quotes, or again when a batch file uses its arguments.
_BATCH_HAZARD = re.compile(r'["%!^&|<>\r\n]')


def command_for(script: Path, args: Sequence[str], root: Path, python: str = "") -> list[str]:
    """For a process that starts in `root`. Raises InvalidInput if this computer cannot run it."""
    suffix = script.suffix.lower()
    on_windows = os.name == "nt"
    if suffix == ".py":
        return [python_for(root, python), str(script), *args]
    if suffix == ".ps1":
        return powershell_command(_program(script, "powershell", "pwsh"), str(script), args)
    if suffix == ".sh" and not on_windows:
        return [_program(script, "bash", "sh"), str(script), *args]
    if suffix in (".cmd", ".bat") and on_windows:
        # The project's own path may hold what cmd.exe acts on. A library's script lies elsewhere.
        path = script.relative_to(root) if script.is_relative_to(root) else script
        return batch_command(str(path), args)
    raise InvalidInput(
        f"a {suffix} script does not run on this system",
        place=script.name,
        way_out="A .py script runs everywhere.",
    )


def powershell_command(program: str, script: str, args: Sequence[str]) -> list[str]:
    """After -File, arguments are text and never code."""
    options = ["-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass"]
    return [program, *options, "-File", script, *args]


def batch_command(script: str, args: Sequence[str]) -> list[str]:
    """A batch file cannot start without cmd.exe, so whatever that would act on is refused."""
    for word in (script, *args):
        # Only a word with a space is quoted, and brackets are safe only between quotes.
        if found := _BATCH_HAZARD.search(word) or (" " not in word and re.search("[()]", word)):
            raise InvalidInput(
                f"cmd.exe would act on the {found[0]!r} in {word!r}",
                place=script,
                way_out="Leave it out, or use a .py or .ps1 script, which can take any text.",
            )
    # After `call`, the line does not open with a quote, which cmd.exe would strip.
    return [os.environ.get("COMSPEC", "cmd.exe"), "/d", "/v:off", "/c", "call", script, *args]


def python_for(root: Path, configured: str) -> str:
    if configured:
        found = shutil.which(str(root / Path(configured).expanduser())) or shutil.which(configured)
        if not found:
            raise InvalidInput(
                f"there is no program `{configured}`",
                place="the setting python",
                way_out="Give the interpreter's full path, or leave the setting empty.",
            )
        return found
    own = Path(sys.executable)
    if own.name.lower() == "pythonw.exe":  # Its children would each open a console window.
        own = own.with_name("python.exe")
    in_project = root / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    return shutil.which(str(in_project)) or str(own)


def _program(script: Path, *names: str) -> str:
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    raise InvalidInput(
        f"it needs {' or '.join(names)}, and neither is installed",
        place=script.name,
        way_out="Install one, or use a .py script.",
    )
