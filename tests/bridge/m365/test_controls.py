"""The Work switch, modes, agents and attachments, and mending the page from the settings."""

import pytest

from sortie.bridge.m365.backend import M365Backend
from sortie.bridge.m365.tuning import SELECTORS
from sortie.bridge.rehearsal import Answer
from sortie.errors import BackendUnavailable, InvalidInput, NoAnswer, SignInNeeded
from support.browser import browser_settings, needs_browser

pytestmark = needs_browser

QUICK = {"control": 0.5}
PLAN = Answer("My plan", quirks=("plan",))


@pytest.mark.parametrize("control", ["switch", "toggles"])
def test_sources_set_the_work_switch(copilot, control):
    chat = copilot(lambda _: "Yes", work_switch=control, settings={"work_iq": "off"})
    notes = [chat.ask(sources=sources).notes for sources in (None, "work", "web", "both")]
    assert [sent.work for sent in chat.received] == [False, True, False, True]
    assert notes == [()] * 4


def test_with_leave_the_switch_stays_and_a_contradiction_is_noted(copilot):
    chat = copilot("One", "Two", work=True)
    assert chat.ask(sources="work").notes == ()
    (note,) = chat.ask(sources="web").notes
    assert "switch was on" in note
    assert [sent.work for sent in chat.received] == [True, True]


@pytest.mark.parametrize("control", ["stuck", None])
def test_a_switch_that_cannot_be_set_is_noted(copilot, control):
    chat = copilot("One", work_switch=control, timing=QUICK, settings={"work_iq": "on"})
    assert "may not have been off" in chat.ask(sources="web").notes[0]


def test_a_prompt_about_work_is_not_sent_with_work_stuck_off(copilot):
    chat = copilot(work_switch="stuck", work=False, timing=QUICK, settings={"work_iq": "on"})
    with pytest.raises(BackendUnavailable, match="would not turn on"):
        chat.ask(sources="work")
    assert chat.received == []


def test_the_mode_comes_from_the_request_else_from_the_settings(copilot):
    chat = copilot(lambda _: "Yes", m365={"mode": "think deeper"})
    notes = [chat.ask(model=model).notes for model in ("", "Model B", "No such", "")]
    modes = ["Think deeper", "Model B", "Model B", "Think deeper"]
    assert [sent.mode for sent in chat.received] == modes
    assert [bool(note) for note in notes] == [False, False, True, False]
    assert "Quick response" in notes[2][0]


def test_a_missing_mode_menu_is_noted(copilot):
    assert "menu was not found" in copilot("One", modes=()).ask(model="Auto").notes[0]


def test_researchers_plan_gets_a_go_ahead(copilot, hub):
    chat = copilot(PLAN, PLAN, "Report", "More", hub=hub)
    reply = chat.ask("Study\n\n  this\nwell", agent="researcher")
    assert (reply.text, reply.notes, len(chat.witness.left)) == ("Report", (), 3)
    chat.ask("Next", after=reply, agent="researcher")
    assert [(sent.agent, sent.turn) for sent in chat.received] == [
        ("Researcher", turn) for turn in (1, 2, 3, 4)
    ]
    assert (chat.received[0].text, chat.received[3].text) == ("Study\n\n  this\nwell", "Next")


def test_a_plan_is_never_the_answer(copilot):
    chat = copilot(lambda _: PLAN)
    with pytest.raises(NoAnswer, match="plan"):
        chat.ask(agent="researcher")
    assert len(chat.received) == 3


def test_a_missing_agent_means_that_nothing_is_sent(copilot):
    chat = copilot("Plain", agents=("Researcher",), timing=QUICK)
    with pytest.raises(BackendUnavailable, match="Analyst"):
        chat.ask(agent="analyst")
    chat.ask("Without")
    assert [(sent.text, sent.agent) for sent in chat.received] == [("Without", "")]


def test_slow_uploads_are_waited_for(copilot, tmp_path):
    contents = {"Büdget 1.csv": b"a,b\n1,2\n", "chart.PNG": b"\x89PNG"}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    chat = copilot("Seen", upload_delay=0.5)
    chat.ask("Look", agent="analyst", files=tmp_path.iterdir())
    (sent,) = chat.received
    assert (sent.text, sent.agent, sent.files) == ("Look", "Analyst", contents)


@pytest.mark.parametrize(
    ("name", "page", "error"),
    [
        ("chart.png", {"image_consent": True}, SignInNeeded),
        ("data.csv", {"upload_delay": 600}, NoAnswer),
        ("tool.exe", {}, BackendUnavailable),
    ],
)
def test_no_message_leaves_without_its_attachment(copilot, tmp_path, name, page, error):
    (tmp_path / name).write_bytes(b"content")
    chat = copilot("Plain", timing={"upload": 1, "sign_in_send": 0.5, **QUICK}, **page)
    with pytest.raises(error, match=name):
        chat.ask(files=[tmp_path / name])
    assert (chat.received, chat.stand_in.clicked) == ([], [])
    chat.ask()
    assert chat.received[0].files == {}


def test_an_upload_goes_on_once_the_person_consents(copilot, tmp_path):
    (tmp_path / "chart.png").write_bytes(b"content")
    chat = copilot("Seen", image_consent=True)
    chat.witness.on_status = lambda: chat.in_page(
        "document.querySelector('[role=dialog] button').click()"
    )
    chat.ask(files=[tmp_path / "chart.png"])
    assert chat.received[0].files == {"chart.png": b"content"}


def test_a_missing_attachment_is_bad_input(copilot, tmp_path):
    with pytest.raises(InvalidInput, match=r"gone\.csv"):
        copilot().ask(files=[tmp_path / "gone.csv"])


def test_the_survey_names_what_matches_and_sends_nothing(copilot):
    chat = copilot(language="ja")
    found = chat.backend.survey(chat.witness)
    assert found.keys() == SELECTORS.keys()
    assert found["editor"] == "#m365-chat-editor-target-element"
    assert found["send"] == "button.fai-SendButton"
    assert found["new_chat"] == 'the label "新しいチャット"'
    assert (found["file_input"], found["stop"]) == ("input[type=file]", "")
    assert chat.received == []
    assert chat.in_page("document.querySelector('[role=textbox]').textContent") == ""


def test_an_editor_that_is_not_found_is_named_and_can_still_be_surveyed(copilot):
    chat = copilot(m365={"selectors": {"editor": ["#moved"]}}, timing={"page_load": 2})
    with pytest.raises(BackendUnavailable, match=r"m365\.selectors\.editor"):
        chat.ask()
    found = chat.backend.survey(chat.witness)
    assert (found["editor"], found["mode"]) == ("", "#gptModeSwitcher")


def test_without_a_new_chat_button_the_page_is_loaded_anew(copilot):
    chat = copilot("One", "Two", m365={"selectors": {"new_chat": []}, "texts": {"new_chat": []}})
    chat.ask()
    chat.ask()
    assert [sent.turn for sent in chat.received] == [1, 1]


def test_a_selector_that_is_not_css_is_named(copilot):
    with pytest.raises(InvalidInput, match=r"m365\.selectors\.send: 'button\[' is not"):
        copilot(m365={"selectors": {"send": ["button["]}}).ask()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"selectors": {"editr": ["x"]}}, "m365.selectors.editr: .* Did you mean editor"),
        ({"texts": {"Limits": ["x"]}}, "Did you mean limit"),
        ({"texts": {"failure": [" "]}}, "would match everything"),
        ({"chat_url": "copilot"}, "m365.chat_url: not a web address"),
        ({"timing": {"zzz": 1}}, "The names are: launch"),
        ({"timing": {"lost": -1}}, "not a length of time"),
        ({"timing": {"lost": float("nan")}}, "not a length of time"),
    ],
)
def test_a_mistake_in_the_settings_is_explained(tmp_path, table, message):
    settings = browser_settings(tmp_path, "http://127.0.0.1/")
    mistaken = settings.model_copy(update={"m365": settings.m365.model_copy(update=table)})
    with pytest.raises(InvalidInput, match=message):
        M365Backend(mistaken)
