import hashlib
import json
import tomllib
from datetime import timedelta

import pytest

from support.command import ProjectFolder, wait_for
from support.deployed import SCHEDULES, daily_slot, entry, read_entries, write_entries
from support.folders import contents


@pytest.fixture
def folder(tmp_path):
    return ProjectFolder(tmp_path / "OneDrive - Example" / "StreamHub" / "Équipe Nord")


def test_a_dry_run_the_move_and_the_way_back(site, sortie, model, folder, tmp_path):
    def migrate(*options, code=0):
        places = ("HOME", "USERPROFILE", "LOCALAPPDATA")
        env = dict.fromkeys(places, str(tmp_path))
        env |= {name: "" for name in sortie.environment if name.lower().startswith("onedrive")}
        found = sortie.json("migrate", *options, env=env, code=code)["projects"]
        return {report["project"]: report for report in found}

    def config():
        return tomllib.loads((sortie.home / "config.toml").read_text(encoding="utf-8"))

    ProjectFolder(tmp_path).write("StreamHub/config/harness.json", '{"protectedPaths": ["Legal"]}')
    folder.write("fetch/news.prompt.md", "What is new?")
    folder.write("Scripts/changed.py", "print(2)")
    digest = hashlib.sha256(folder.write("Scripts/Tally.py", "print(1)").read_bytes()).hexdigest()
    approved = [{"path": f"scripts/{name}.py", "hash": digest} for name in ("tally", "changed")]
    folder.write(".streamhub/approved-scripts.json", json.dumps(approved))
    missed = f"{(daily_slot() - timedelta(days=2)).astimezone():%Y-%m-%dT%H:%M:%S}"
    write_entries(folder, entry(nextRun=missed, colour="red"), entry("s-off", enabled=False))
    broken = ProjectFolder(folder.root.with_name("Broken"))
    write_entries(broken, entry(name="missing"))
    model.play(["News."])
    sortie.folder, root = tmp_path, str(folder.root)
    before, untouched = contents(folder.root), broken.read(SCHEDULES)

    planned = migrate("--dry-run", code=1)[root]
    assert (contents(folder.root), "protected_paths" in config()) == (before, False)

    reports = migrate(code=1)
    assert reports[root] == planned
    assert planned["handed_over"] == ["fetch: news"]
    assert planned["offered"] == ["Run Scripts/Tally.py"]
    assert config()["protected_paths"] == ["Legal"]
    assert "`missing`" in reports[str(broken.root)]["errors"][0]
    assert broken.read(SCHEDULES) == untouched
    assert [each["enabled"] for each in read_entries(folder)] == [False, False]
    wait_for(lambda: site.states("fetch:news") == [(daily_slot(), "completed")])
    wait_for(lambda: read_entries(folder)[0].get("lastRun"))

    assert migrate("-C", root, "--yes")[root]["offered"] == []
    assert migrate("-C", root, "--undo")[root]["given_back"] == 1
    back, off = read_entries(folder)
    assert (back["enabled"], back["colour"], "sortie" in back) == (True, "red", False)
    assert back["nextRun"] == f"{daily_slot(-1).astimezone():%Y-%m-%dT%H:%M:%S}"
    assert (off["enabled"], len(model.received)) == (False, 1)
