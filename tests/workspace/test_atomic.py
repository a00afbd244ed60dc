import errno
import os
import stat
import time
from pathlib import Path

import pytest

from sortie.errors import SaveFailed
from sortie.workspace.atomic import write_atomic, write_together
from support.folders import contents, put


@pytest.fixture
def hold(monkeypatch):
    """Makes the system refuse to replace a file, as Windows does while Excel has it open."""
    replace, refusals = Path.replace, {}

    def refusing(source, target):
        if refusals.get(target.name):
            refusals[target.name] -= 1
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(time, "sleep", lambda _: None)
    return refusals


def test_creates_folders_and_leaves_nothing_else(tmp_path):
    write_atomic(tmp_path / "a" / "b.json", b"one")
    write_together({tmp_path / "a" / "b.json": b"two", tmp_path / "c": b""})
    assert contents(tmp_path) == {"a/b.json": b"two", "c": b""}


def test_waits_out_a_short_hold(tmp_path, hold):
    hold["a"] = 3
    write_atomic(tmp_path / "a", b"new")
    assert contents(tmp_path) == {"a": b"new"}


def test_a_file_that_stays_locked_leaves_all_as_they_were(tmp_path, hold):
    before = {"a.json": b"old", "c.xlsx": b"old"}
    put(tmp_path, before)
    os.utime(tmp_path / "a.json", (1e9, 1e9))
    hold["c.xlsx"] = 1000
    with pytest.raises(SaveFailed, match=r"c\.xlsx: .*open in another program"):
        write_together({tmp_path / name: b"new" for name in ("a.json", "b.csv", "c.xlsx")})
    assert contents(tmp_path) == before
    assert (tmp_path / "a.json").stat().st_mtime == 1e9


def test_a_full_disk_is_named(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    put(tmp_path, {"a": b"old"})
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(SaveFailed, match="the disk is full"):
        write_atomic(tmp_path / "a", b"new")
    assert contents(tmp_path) == {"a": b"old"}


def test_a_read_only_file_is_not_replaced(tmp_path):
    put(tmp_path, {"a": b"old"})
    (tmp_path / "a").chmod(stat.S_IRUSR)
    with pytest.raises(SaveFailed, match="read-only"):
        write_atomic(tmp_path / "a", b"new")
    assert contents(tmp_path) == {"a": b"old"}


def test_what_a_killed_process_left_goes_once_it_is_old(tmp_path, monkeypatch):
    put(tmp_path, {".sortie-0123.tmp": b"half"})
    write_atomic(tmp_path / "a", b"")
    assert ".sortie-0123.tmp" in contents(tmp_path)
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    write_atomic(tmp_path / "a", b"")
    assert contents(tmp_path) == {"a": b""}
