import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sortie.errors import SortieError
from sortie.settings import RetentionSettings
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


def test_a_file_that_was_held_open_at_the_first_try_can_be_put_back(root, changes, monkeypatch):
    def held_open(_):
        raise PermissionError

    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", held_open)
        changes.before_write(root / "b", b"run")
    changes.write(root / "b", b"run")
    changes.undo()
    assert (root / "b").read_bytes() == b"b"


def test_own_saves_are_not_blamed_on_a_command(root, changes):
    with changes.watching(600, print):
        write_atomic(root / "Runbooks/Exports/x.json", b"{}")
        (root / "b").write_bytes(b"new")
    [difference] = changes.differences()
    assert (difference.path, difference.diff.splitlines()[-2:]) == ("b", ["-b", "+new"])


def test_overlapping_commands_of_two_runs_are_undone_only_by_force(root, changes):
    other = changes.project.of_run("two")
    with changes.watching(600, print):
        (root / "a/a").write_bytes(b"one alone")
        with other.watching(600, print):
            (root / "b").write_bytes(b"either")
    assert [each.path for each in other.differences()] == ["b"]
    with pytest.raises(SortieError, match="b changed while another run's script was running"):
        changes.undo()
    assert changes.undo(force=True).restored == ["a/a", "b"]


def test_retention_spares_the_newest_and_the_unfinished_and_frees_the_rest(root, changes):
    project = changes.project
    for run_id in ("parked", "old", "newer", "newest"):
        (root / run_id).write_bytes(random.Random(run_id).randbytes(500_000))
        project.of_run(run_id).delete(root / run_id)

    def kept(**limits):
        project.prune(RetentionSettings(**limits), lambda run_id: run_id == "parked")
        return [record.run_id for record in project.records()]

    assert len(kept(backups_count=0, backups_days=0)) == 4
    assert kept(backups_count=2) == ["newest", "newer", "parked"]
    with project.store.opened():
        for record in project.records():
            record.changed_at -= 40 * 86_400
            record.save(project.store)
    assert kept(backups_days=30) == ["newest", "parked"]
    assert (project.store.folder / "changes.db").stat().st_size < 1_200_000
    project.of_run("parked").undo()
    assert (root / "parked").read_bytes() == random.Random("parked").randbytes(500_000)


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
