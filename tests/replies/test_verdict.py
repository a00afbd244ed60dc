import pytest

from sortie.replies.verdict import Verdict, read_verdict


def test_yes_and_no():
    assert read_verdict('Sure: {"ok": true, "reason": "Whole."}') == Verdict(True, "Whole.")
    assert read_verdict('{"OK": "No", "Reason": "A gap."}') == Verdict(False, "A gap.")


@pytest.mark.parametrize(
    "reply",
    [
        "No idea.",
        '{"ok": null, "reason": "x"}',
        '{"ok": "maybe", "reason": "x"}',
        '{"ok": false}',
        '{"ok": true, "reason": "…"}',
        '{"ok": true, "reason": "one sentence"}',
        '{"ok": true, "reason": "a"} or {"ok": false, "reason": "b"}',
        '{"ok": true, "reason": "it wa',
    ],
)
def test_no_verdict_is_a_fault_and_not_a_no(reply):
    verdict = read_verdict(reply, instructions='Say {"ok": true, "reason": "one sentence"}')
    assert verdict.ok is None
    assert verdict.faults
