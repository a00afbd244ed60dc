import json
import plistlib
import shutil
import subprocess
import sys

import pytest

from sortie.errors import InvalidInput
from sortie.system.autostart import linux_entry, macos_entry, windows_entry
from support.command import Sortie, wait_for

ODD = "a b é 100%u $HOME `id` \"q\" 'r' <&> back\\slash"
needs_gio = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("gio"), reason="it needs gio to read the entry"
)


def test_windows_starts_python_without_a_window():
    line = windows_entry([r"C:\A & B\python.exe", "-m", "x", "D:\\My home\\"])
    assert line == r'"C:\A & B\pythonw.exe" -m x "D:\My home\\"'
    with pytest.raises(InvalidInput, match="260"):
        windows_entry(["python.exe", "x" * 260])


def test_a_launch_agent_keeps_its_arguments():
    agent = plistlib.loads(macos_entry("sortie-1", ["/python", ODD]))
    assert (agent["ProgramArguments"], agent["RunAtLoad"]) == (["/python", ODD], True)


@needs_gio
def test_a_desktop_reads_the_arguments_back(tmp_path):
    code = "import json, sys; print(json.dumps(sys.argv[1:]))"
    entry = tmp_path / "test.desktop"
    entry.write_bytes(linux_entry([sys.executable, "-c", code, ODD]))
    launched = subprocess.run(["gio", "launch", entry], capture_output=True, check=True)
    assert json.loads(launched.stdout) == [ODD]


@needs_gio
def test_the_entry_starts_this_homes_service(tmp_path, model):
    sortie = Sortie(tmp_path / "my 100% $home", model)
    scratch = {"HOME": str(tmp_path), "XDG_CONFIG_HOME": "", "SORTIE_HOME": str(sortie.home)}
    entry = sortie.json("autostart", "on", env=scratch)["entry"]
    assert entry.startswith(str(tmp_path / ".config" / "autostart"))
    at_login = sortie.environment | scratch | {"SORTIE_HOME": ""}
    try:
        subprocess.run(["gio", "launch", entry], env=at_login, check=True)
        wait_for(lambda: sortie.service.home.living("executor"))
    finally:
        sortie("down", "--force")
    assert sortie.json("autostart", "off", env=scratch) == {"autostart": False, "entry": entry}
