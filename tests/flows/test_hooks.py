"""`afterTask` hooks after runs that are no coding tasks, through the real service."""

import json

HOOKS = ".streamhub/hooks.json"
COUNT = "echo once >> count.txt"


def test_the_answer_is_saved_first_and_each_version_of_the_hooks_asks_once(sortie, model, folder):
    folder.write("Runbooks/news.prompt.md", "What is new?")
    folder.write(HOOKS, json.dumps({"afterTask": ["echo broken && exit 4", COUNT]}))
    model.play(["The lift works again."] * 3)
    run = sortie.json("run", "news", "--yes", code=3)
    assert HOOKS in run["waiting_for"]
    assert "The lift works again." in folder.read(run["outputs"][0])
    assert not (folder / "count.txt").exists()

    run = sortie.json("approve", run["id"])
    assert (run["state"], run["messages_sent"]) == ("completed", 1)
    assert any("exit code 4" in note and "broken" in note for note in run["notes"])
    sortie("run", "news")
    assert folder.read("count.txt").split() == ["once", "once"]

    folder.write(HOOKS, json.dumps({"afterTask": [COUNT]}))
    run = sortie.json("run", "news", code=3)
    assert sortie.json("reject", run["id"])["state"] == "completed"
    assert folder.read("count.txt").split() == ["once", "once"]
