import random
import shutil
import subprocess
import sys

import pytest

from sortie.errors import SortieError
from sortie.workspace.atomic import write_atomic
from sortie.workspace.changes import changes_of


@pytest.fixture
def root(tmp_path):
    for path in ("a/a", "a/b/a", "b", "Source/data.csv"):
        write_atomic(tmp_path / "project" / path, path.encode())
    return (tmp_path / "project").resolve()


@pytest.fixture
def changes(tmp_path, root):
    return changes_of(tmp_path / "home", root).of_run("one")


def tree(root):
    return {p: (p.stat().st_mode, p.is_file() and p.read_bytes()) for p in root.rglob("*")}


def change_something(root, chance):
    path = root.joinpath(*chance.choices("abc", k=chance.randint(1, 3)))
    for parent in filter(lambda parent: parent.is_file(), path.parents):
        parent.unlink()
    if path.is_dir():
        shutil.rmtree(path)
    elif path.exists() and chance.random() < 0.5:
        chance.choice([path.unlink, lambda: path.chmod(0o700)])()
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(chance.randbytes(3))


@pytest.mark.parametrize("seed", range(15))
def test_undo_gives_back_the_original_bytes(root, changes, seed):
    chance, original = random.Random(seed), tree(root)
    for _ in range(3):
        with changes.watching(600, print):
            for _ in range(4):
                change_something(root, chance)
        changes.write(root / "d" / chance.choice("ab"), chance.randbytes(3))
    changes.undo()
    assert tree(root) == original


def test_a_later_edit_is_discarded_only_by_force(root, changes):
    changes.write(root / "b", b"run")
    (root / "b").write_bytes(b"person")
    with pytest.raises(SortieError, match="b was edited later"):
        changes.undo()
    assert (root / "b").read_bytes() == b"person"
    assert changes.undo(force=True).restored == ["b"]


def test_own_saves_are_not_blamed_on_a_command(root, changes):
    with changes.watching(600, print):
        write_atomic(root / "Runbooks/Exports/x.json", b"{}")
        (root / "b").write_bytes(b"new")
    [difference] = changes.differences()
    assert (difference.path, difference.diff.splitlines()[-2:]) == ("b", ["-b", "+new"])


def test_source_is_put_back_after_a_crash(tmp_path, root, changes):
    code = """
import os, pathlib, sys
from sortie.workspace.changes import changes_of
home, root = map(pathlib.Path, sys.argv[1:])
with changes_of(home, root).of_run("one").watching(600, print):
    (root / "Source/data.csv").write_text("altered")
    (root / "Source/new.txt").write_text("new")
    os._exit(0)
"""
    subprocess.run([sys.executable, "-c", code, tmp_path / "home", root], check=True)
    changes.project.settle()
    assert [path.read_text() for path in (root / "Source").iterdir()] == ["Source/data.csv"]
    moved = {path.name: path.read_text() for path in (root / "Work").iterdir()}
    assert moved == {"new.txt": "new", "data (changed).csv": "altered"}
