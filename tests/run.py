"""Installs Sortie and its test tools into .venv, and runs the tests. Arguments go to pytest."""

import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

if __name__ == "__main__":
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True)
    # Where .venv has uv, it saves the half minute that pip takes to find nothing to do.
    has_uv = shutil.which("uv", path=PYTHON.parent)
    installer = ["uv", "--system-certs", "pip"] if has_uv else ["pip"]
    install = [PYTHON, "-m", *installer, "install", "-q", "-c", "constraints.txt", "-e", ".[test]"]
    # Much of a test's time is waiting, so three workers keep two cores busy.
    side_by_side = ["-n", "3", "--dist", "loadfile", "--no-loadscope-reorder"]
    test = [PYTHON, "-m", "pytest", *(sys.argv[1:] or side_by_side)]
    sys.exit(subprocess.call(install, cwd=ROOT) or subprocess.call(test, cwd=ROOT))
