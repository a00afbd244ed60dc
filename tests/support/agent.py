"""Replies as a model writes them, and a small real repository for it to work on."""

import subprocess

TAX = """\
RATE = 19


def tax(amount):
    if amount < 0:
        return 0
    return amount * RATE / 100
"""


def act(head, body=""):
    return "\n".join(filter(None, ["````text", f"ACTION {head}", body, "````\n"]))


def edit(path, old, new):
    return act(f"edit {path}", f"####### SEARCH\n{old}\n####### REPLACE\n{new}\n####### END")


def done(summary="Finished."):
    return act("done", summary)


def git(folder, *arguments):
    person = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *person, *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def make_repository(folder):
    folder.write("app/tax.py", TAX)
    folder.write("check.py", "from app.tax import tax\n\nassert tax(100) == 21, tax(100)\n")
    folder.write("AGENTS.md", "Amounts are in euros.\n\nverify: python check.py\n")
    git(folder.root, "init", "-b", "main")
    git(folder.root, "add", ".")
    git(folder.root, "commit", "-m", "Start")
    return folder


def contents(root):
    """Every file's bytes and every folder, without git's and Sortie's own records."""
    found = {path.relative_to(root): path for path in root.rglob("*")}
    return {
        name.as_posix(): path.read_bytes() if path.is_file() else None
        for name, path in found.items()
        if name.parts[0] not in (".git", ".streamhub")
    }
