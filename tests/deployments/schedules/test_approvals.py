"""What `deploy` asks ahead for hooks and tasks."""

import json

import pytest

from sortie.deployments.registry import Deployment
from sortie.deployments.schedules.approvals import open_needs
from sortie.deployments.schedules.ledger import Plan
from sortie.journal import open_journal
from sortie.settings import Settings
from sortie.tasks.approval import approve_in_advance
from sortie.workspace.project import Project

HOOKS = "Run the hooks of .streamhub/hooks.json"
COMMANDS = "Let the task mend of Runbooks/night.job.yaml run commands"
JOB = "steps:\n  mend: {task: Tidy up, mode: auto, allowCommands: true}\n"


@pytest.mark.parametrize(
    ("kind", "moment", "titles"),
    [
        ("fetch", "afterTask", [HOOKS]),
        ("fetch", "beforeDone", []),
        ("fetch", "noMoment", []),
        ("task", "beforeDone", [HOOKS]),
        ("job", "beforeDone", [HOOKS, COMMANDS]),
        ("job", "afterTask", [HOOKS, COMMANDS]),
    ],
)
def test_hooks_and_commands_are_asked_until_approved(tmp_path, folder, kind, moment, titles):
    folder.write("Runbooks/night.job.yaml", JOB)
    folder.write(".streamhub/hooks.json", json.dumps({moment: ["echo over"]}))
    settings = Settings(home=tmp_path / "home")
    project = Project.open(folder.root, settings)
    plans = [Plan(Deployment(kind, name="night", project=project.root), "night")]

    needs = open_needs(project, settings, plans)
    assert [need.title for need in needs] == titles
    for need in needs:
        approve_in_advance(open_journal(settings.home), str(project.root), need.question, "test")
    assert open_needs(project, settings, plans) == []
