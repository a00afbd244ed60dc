import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from sortie.bridge.backend import Exchange
from sortie.bridge.rehearsal import Answer, StandIn


@pytest.fixture(scope="module")
def stand_in():
    with StandIn() as running:
        yield running


@pytest.fixture(scope="module")
def client(stand_in):
    with httpx.Client(base_url=stand_in.openai_url, trust_env=False, timeout=60) as client:
        yield client


def body(*said, stream=False):
    roles = ("user", "assistant")
    messages = [{"role": roles[at % 2], "content": text} for at, text in enumerate(said)]
    return {"messages": messages, "stream": stream}


def ask(client, *said, stream=False):
    return client.post("chat/completions", json=body(*said, stream=stream))


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_turns_of_one_conversation_are_known_by_their_history(stand_in, client):
    stand_in.play(["één", "two", "three"])
    assert ask(client, "a").json()["choices"][0]["message"]["content"] == "één"
    ask(client, "a", "één", "b")
    ask(client, "a")
    first, second, third = stand_in.received
    assert (second.text, second.turn, second.history) == ("b", 2, (Exchange("a", "één"),))
    assert first.conversation == second.conversation != third.conversation
    assert first.ended < second.started


def test_a_stream_spells_the_text_and_says_when_it_was_cut_off(stand_in, client):
    stand_in.play([Answer("abcde", piece_size=2, cut_off=True)])
    *events, done = ask(client, "a", stream=True).text.strip().split("\n\n")
    choices = [json.loads(event.removeprefix("data: "))["choices"][0] for event in events]
    assert [each["delta"].get("content") for each in choices] == ["", "ab", "cd", "e", None]
    assert (choices[-1]["finish_reason"], done) == ("length", "data: [DONE]")


@pytest.mark.parametrize(
    ("fault", "status", "sign"),
    [
        ("sign_in", 401, "invalid_api_key"),
        ("server_error", 500, "server_error"),
        ("refusal", 200, '"refusal"'),
        ("disengaged", 200, "content_filter"),
    ],
)
@pytest.mark.parametrize("stream", [False, True])
def test_verdicts(stand_in, client, fault, status, sign, stream):
    stand_in.play([Answer(fault=fault)])
    response = ask(client, "a", stream=stream)
    assert response.status_code == status
    assert sign in response.text


def test_a_limit_says_when_to_come_back(stand_in, client):
    stand_in.play([Answer(fault="throttled", reset_at=datetime.now(UTC) + timedelta(hours=1))])
    response = ask(client, "a")
    assert response.status_code == 429
    assert 3300 < int(response.headers["Retry-After"]) <= 3600


@pytest.mark.parametrize("stream", [False, True])
def test_a_dropped_reply_breaks_the_connection(stand_in, client, stream):
    stand_in.play([Answer("half", fault="dropped")])
    with pytest.raises(httpx.RemoteProtocolError):
        ask(client, "a", stream=stream)


@pytest.mark.parametrize("script", [[], lambda _: 1 / 0, lambda _: None])
def test_a_script_with_no_answer_fails_visibly(stand_in, client, script):
    stand_in.play(script)
    response = ask(client, "a")
    assert response.status_code == 400
    assert "stand-in's script" in response.json()["error"]["message"]


def test_a_held_reply_holds_up_no_other(stand_in, client):
    release = threading.Event()
    stand_in.play(lambda got: (got.text != "held" or release.wait()) and got.text)
    with ThreadPoolExecutor() as pool:
        held = pool.submit(ask, client, "held")
        try:
            until(lambda: stand_in.received)
            assert ask(client, "quick").is_success
            assert stand_in.received[0].ended is None
        finally:
            release.set()
        assert held.result().is_success


def test_hanging_up_counts_as_stop(stand_in, client):
    stand_in.play([Answer("so far", fault="stall")])
    with client.stream("POST", "chat/completions", json=body("a", stream=True)):
        pass
    until(lambda: stand_in.received[0].ended)
    assert stand_in.received[0].stopped
