import os
import shutil
import subprocess

import pytest

from sortie.errors import InvalidInput
from sortie.system.interpreters import batch_command, command_for, powershell_command, python_for
from sortie.system.processes import run_process

AWKWARD = ["a b", "$HOME; `id` & %PATH%", "*", "Zoë"]


@pytest.mark.parametrize(
    ("name", "text", "needs"),
    [
        ("a.py", "import sys\nprint(*sys.argv[1:], sep='\\n')", None),
        ("a.sh", "printf '%s\\n' \"$@\"", "sh"),
        ("a.ps1", "$args", "pwsh"),
    ],
)
def test_arguments_reach_a_script_untouched(tmp_path, name, text, needs):
    if needs and (os.name == "nt" or not shutil.which(needs)):
        pytest.skip(f"it needs {needs}")
    script = tmp_path / f"é $x {name}"
    script.write_text(text)
    command = command_for(script, AWKWARD, tmp_path)
    ending = run_process(command, folder=tmp_path, home=tmp_path, timeout=120)
    assert (ending.code, ending.tail.splitlines()) == (0, AWKWARD)


def test_the_windows_command_lines(monkeypatch):
    monkeypatch.delenv("COMSPEC", raising=False)
    batch = batch_command(r"Scripts\my job.cmd", ["March (final)", "", "3"])
    assert subprocess.list2cmdline(batch) == (
        r'cmd.exe /d /v:off /c call "Scripts\my job.cmd" "March (final)" "" 3'
    )
    assert subprocess.list2cmdline(powershell_command("powershell", "a b.ps1", ["-N", "$x;"])) == (
        'powershell -NoProfile -NonInteractive -ExecutionPolicy Bypass -File "a b.ps1" -N $x;'
    )


@pytest.mark.parametrize("word", [*(f"a {sign}b" for sign in '"%!^&|<>\r\n'), "a(b)"])
def test_what_cmd_would_act_on_is_refused(word):
    for script, args in ((f"{word}.cmd", []), ("a.cmd", [word])):
        with pytest.raises(InvalidInput, match="would act on"):
            batch_command(script, args)


def test_a_missing_interpreter_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InvalidInput, match="powershell or pwsh"):
        command_for(tmp_path / "a.ps1", [], tmp_path)
    with pytest.raises(InvalidInput, match="does not run on this system"):
        command_for(tmp_path / ("a.sh" if os.name == "nt" else "a.cmd"), [], tmp_path)
    with pytest.raises(InvalidInput, match="no program `python9`"):
        python_for(tmp_path, "python9")
