import json

import pytest

from sortie.journal import open_journal
from sortie.models import Allowance
from support.command import Sortie

JOB = """\
inputs: {languages: [fr, de]}
steps:
  rows: {read: Source/rows.json}
  rated: {needs: rows, each: rows.data, batch: 25, key: Id, ask: Rate it.}
  notes: {needs: rated, each: inputs.languages, runbook: note}
"""


@pytest.fixture
def plan(tmp_path, model, folder):
    sortie = Sortie(tmp_path / "home", model)
    sortie.folder = folder.root
    folder.write("Runbooks/note.runbook.md", "---\ncorrections: 3\n---\nWrite a note.")
    folder.write("Runbooks/it.job.yaml", JOB)
    return sortie


def test_lists_that_can_be_known_are_counted(plan, folder):
    folder.write("Source/rows.json", json.dumps([{"Id": n} for n in range(300)]))
    open_journal(plan.home).accounts.observe("openai", Allowance(day_left=9), 0)
    found = plan.json("plan", "it", "--set", 'languages=["fr"]')
    assert found["messages"] == {"least": 13, "usual": 13, "most": 40, "open_ended": False}
    assert [(step["id"], step["usual"]) for step in found["steps"]][1] == ("rated", 12)
    assert "Left today: 9. The run would pause" in plan("plan", "it").out


def test_a_list_that_only_the_run_will_know(plan):
    assert plan.json("plan", "it")["messages"]["most"] is None
    assert "at least 2. The most depends" in plan("plan", "it").out


def test_mermaid_a_lone_runbook_and_an_invalid_file(plan, folder):
    assert plan("plan", "it", "--mermaid").out.startswith("flowchart TD\n")
    assert plan.json("plan", "note")["messages"]["most"] == 4
    folder.write("Runbooks/it.job.yaml", JOB.replace("needs: rows", "needs: rose"))
    assert "it.job.yaml:4: " in plan("plan", "it", code=2).err
