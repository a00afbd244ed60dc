"""Every way in which a reply can arrive or fail to, on both hubs."""

from datetime import UTC, datetime, timedelta

import pytest

from sortie.bridge.rehearsal import Answer
from sortie.errors import (
    Cancelled,
    LimitReached,
    NoAnswer,
    PromptTooLong,
    Refused,
    RetryLater,
    SignInNeeded,
)
from support.browser import needs_browser

pytestmark = needs_browser

TEXT = 'Totals for Zoë:\n\n```json\n{"rows": [4, 9], "note": "the daily limit is fine"}\n```'
SOURCE = (("Plan", "https://example.com/plan"),)
QUIRKS = [
    "batched",
    "split",
    "foreign_completion",
    "snapshots_only",
    "restart",
    "patch_tail",
    "split_marker",
    "unknown_types",
    "no_request_end",
    "zero_meters",
]
DAMAGED = {
    "label": "def check(ok, i):\n    if ok[i]:\n        go(1, 2, 3)\n    return the_result",
    "link": "Take the value a[0] + b and see [the table](u) for all the other values.",
    "script": 'Put this in the head: <script src="a.js"></script> and then reload the page.',
    "escape": "Convert it by calling [int]::Parse(s) on each of the strings in the list.",
    "entities": "Keep the rows where a < b and c > d, and drop all of the other rows.",
}


def test_odd_deliveries_give_the_exact_text(copilot, hub):
    answers = [Answer(TEXT, citations=SOURCE, quirks=(quirk,)) for quirk in QUIRKS]
    chat = copilot(*answers, Answer("First", more=("Second",)), hub=hub, timing={"lone_end": 0.2})
    reply = None
    # In one chat, so that StreamHub replays the earlier turns each time.
    for quirk in QUIRKS:
        reply = chat.ask(quirk, after=reply)
        assert (quirk, reply.text, reply.uncertain) == (quirk, TEXT, False)
    assert chat.ask(after=reply).text == "First\n\nSecond"
    assert [sent.turn for sent in chat.received] == list(range(1, len(QUIRKS) + 2))


def test_text_that_comes_after_the_end_is_included(copilot, hub):
    no_pauses = dict.fromkeys(("after_new_chat", "network_quiet", "before_send"), 0)
    chat = copilot(
        Answer(TEXT, quirks=("late_text",)),
        hub=hub,
        timing=no_pauses,
        settings={"pacing": {"scale": 1}},
    )
    assert chat.ask().text == TEXT


def test_late_damage_is_undone(copilot, hub):
    chat = copilot(*(Answer(text, damage=kind) for kind, text in DAMAGED.items()), hub=hub)
    assert {kind: chat.ask().text for kind in DAMAGED} == DAMAGED


@pytest.mark.parametrize("quirks", [(), ("no_frames",)], ids=["socket", "page"])
def test_early_damage_that_leaves_a_trace_is_flagged(copilot, hub, quirks):
    texts = {**DAMAGED, "label": DAMAGED["escape"]}
    del texts["link"]  # Nothing in what is left shows that it was ever there.
    answers = (
        Answer(t, damage=kind, damage_at="early", quirks=quirks) for kind, t in texts.items()
    )
    chat = copilot(*answers, hub=hub)
    for kind, text in texts.items():
        reply = chat.ask(f"Repeat this: {text}")
        assert reply.text == text or (reply.uncertain and reply.notes), kind


def test_each_bad_ending_is_its_own_error_and_the_next_send_works(copilot, hub):
    endings = {
        "daily_limit": LimitReached,
        "out_of_credits": LimitReached,
        "throttled": LimitReached,
        "banner": LimitReached,
        "too_long": PromptTooLong,
        "no_licence": Refused,
        "refusal": Refused,
        "disengaged": Refused,
        "sign_in": SignInNeeded,
        "server_error": NoAnswer,
        "chat_full": NoAnswer,
        "dropped": NoAnswer,
        "error_item": NoAnswer,
        "completion_error": NoAnswer,
        "close_error": NoAnswer,
    }
    partial = {fault: "Half of an ans" for fault, error in endings.items() if error is NoAnswer}
    answers = [Answer(partial.get(fault, ""), fault=fault) for fault in endings]
    chat = copilot(*answers, Answer(""), "Whole", hub=hub)
    for fault, error in endings.items():
        with pytest.raises(error):
            chat.ask(fault)
    with pytest.raises(NoAnswer, match="without any answer"):
        chat.ask()
    assert chat.ask().text == "Whole"
    assert len(chat.received) == len(chat.witness.left) == len(endings) + 2


def test_a_limit_says_when_it_lifts(copilot):
    reset = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=5)
    chat = copilot(
        Answer(fault="out_of_credits", reset_at=reset),
        Answer(fault="banner", notice="Kvoten er brukt opp until 02:00"),
        m365={"texts": {"limit": ["kvoten er brukt"]}},
    )
    with pytest.raises(LimitReached) as metered:
        chat.ask()
    with pytest.raises(LimitReached) as worded:
        chat.ask()
    assert metered.value.until == reset + timedelta(minutes=1)
    assert f"{worded.value.until.astimezone():%H:%M}" == "02:01"


def test_repeated_disengagement_brings_a_rest(copilot):
    chat = copilot(*[Answer(fault="disengaged")] * 2, settings={"pacing": {"scale": 0.05}})
    for error in (Refused, Refused, RetryLater):
        with pytest.raises(error):
            chat.ask()
    assert len(chat.received) == 2


def test_without_frames_the_page_is_read(copilot, hub):
    refusal = "Das geht gerade leider nicht."
    answers = [Answer(text, quirks=("no_frames",)) for text in (TEXT, refusal, refusal, TEXT[:-9])]
    chat = copilot(*answers, hub=hub, mounted_turns=1)
    reply = None
    for answer in answers:
        reply = chat.ask(after=reply)
        assert (reply.text, reply.route) == (answer.text, "page")
        assert reply.uncertain is (answer.text != TEXT)
    assert chat.received[-1].turn == 4


def test_text_read_off_the_page_is_uncertain(copilot):
    chat = copilot(Answer("Plain words", quirks=("no_frames",), delay=0.5), react_state=False)
    reply = chat.ask()
    assert (reply.text, reply.uncertain) == ("Plain words", True)
    assert "read off the page" in reply.notes[0]


@pytest.mark.parametrize(
    ("fault", "error"),
    [("daily_limit", LimitReached), ("server_error", NoAnswer), ("no_licence", NoAnswer)],
)
def test_a_refusal_that_only_the_page_shows_is_no_answer(copilot, fault, error):
    chat = copilot(Answer(fault=fault, quirks=("no_frames",)), timing={"regenerate": 0.5})
    with pytest.raises(error):
        chat.ask()


def test_a_long_think_is_not_sent_again(copilot, hub):
    chat = copilot(
        Answer("Thought", delay=1.5, quirks=("no_frames",)), hub=hub, timing={"lost": 0.3}
    )
    assert chat.ask().text == "Thought"
    assert len(chat.witness.left) == 1


@pytest.mark.parametrize("text", ["", "Half of an ans"], ids=["only pings", "midway"])
def test_a_stall_is_stopped(copilot, hub, text):
    chat = copilot(
        Answer(text, fault="stall"), hub=hub, ping_interval=0.1, settings={"stall_sec": 1}
    )
    with pytest.raises(NoAnswer, match="no progress"):
        chat.ask()
    assert [sent.stopped for sent in chat.received] == [True]


def test_a_reply_that_never_ends_is_stopped(copilot):
    chat = copilot(Answer("x" * 9000, piece_size=1, pace=0.05), settings={"reply_timeout_sec": 1})
    with pytest.raises(NoAnswer, match="within 1 seconds"):
        chat.ask()
    assert chat.received[0].stopped


def test_a_visibly_busy_agent_gets_more_time(copilot):
    limits = {"stall_sec": 1, "reply_timeout_sec": 1}
    chat = copilot(Answer("Report", delay=2, quirks=("busy",)), settings=limits)
    assert chat.ask().text == "Report"


def test_regenerate_alone_is_no_answer_and_is_not_pressed(copilot, hub):
    chat = copilot(Answer(fault="regenerate_only"), hub=hub, timing={"regenerate": 0.5})
    with pytest.raises(NoAnswer, match="gave up"):
        chat.ask()
    assert (len(chat.received), chat.stand_in.clicked) == (1, [])


def test_a_proposed_action_is_reported_and_never_confirmed(copilot, hub):
    cards = ("action_card", "confirmation_card")
    chat = copilot(*(Answer("Draft", quirks=(card,)) for card in cards), hub=hub)
    for _ in cards:
        assert "did not confirm" in chat.ask().notes[0]
    assert chat.stand_in.clicked == []


def test_cancel_presses_stop(copilot, hub):
    chat = copilot(Answer("word " * 9000, pace=0.05), "Next", hub=hub)
    chat.witness.on_progress = lambda: setattr(chat.witness, "cancel", True)
    with pytest.raises(Cancelled):
        chat.ask()
    assert chat.received[0].stopped
    assert chat.witness.texts[0].startswith("word")
    chat.witness.cancel = False
    assert chat.ask().text == "Next"
