"""Whoever is not following a run is told, without its contents unless they asked for those."""

from sortie.bridge.rehearsal import Answer
from support.command import wait_for
from support.receiver import receiver

WRONG = '{"total": "a private figure"}'


def test_a_failure_an_approval_a_sign_in_and_a_limit_are_each_told_once(sortie, model, folder):
    folder.write("Runbooks/sum.runbook.md", "---\njsonSchema: sum.json\ncorrections: 0\n---\nSum?")
    folder.write("sum.json", '{"properties": {"total": {"type": "number"}}}')
    folder.write("Scripts/tally.py", "")

    def unattended(*command, ends):
        run_id = sortie.json(*command, "--detach")["id"]
        wait_for(lambda: sortie.state(run_id) == ends)
        return run_id

    with receiver() as (address, messages):
        sortie.configure(notify={"urls": [address]})
        model.play([WRONG, WRONG, '{"total": 1}', WRONG, '{"total": 1}'])
        sortie("run", "sum", code=1)
        assert messages == []
        failed = unattended("run", "sum", ends="failed")
        unattended("run", "sum", ends="completed")
        unattended("run", "Scripts/tally.py", ends="waiting_approval")
        sortie.configure(notify={"urls": [address], "on_success": True, "include_contents": True})
        unattended("run", "sum", ends="failed")
        unattended("run", "sum", ends="completed")
        model.play([Answer(fault="sign_in")] * 2 + [Answer(fault="daily_limit")])
        unattended("ask", "Why?", ends="waiting_limit")
        unattended("ask", "And why?", ends="waiting_limit")

    assert [message["title"].removeprefix("Sortie: ") for message in messages] == [
        "sum (Équipe Nord) failed",
        "Scripts/tally.py (Équipe Nord) needs your approval",
        "sum (Équipe Nord) failed",
        "sum (Équipe Nord) completed",
        "ask needs you to sign in",
        "ask met a limit",
    ]
    assert f"sortie inspect {failed[:8]}" in messages[0]["message"]
    assert ["private" in message["message"] for message in messages[:3]] == [False, False, True]
