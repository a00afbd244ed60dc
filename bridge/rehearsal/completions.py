"""The chat-completions route."""

import json
import math
import time
import uuid
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from ..backend import Exchange
from .answer import BREAKS_OFF, NEVER_ENDS, Answer
from .script import Performance, Received
from .web import Call


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    role: str
    content: str | list[_Part] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content)
        return self.content or ""


class _Request(BaseModel):
    messages: list[_Message] = Field(min_length=1)
    model: str = ""
    stream: bool = False

    def history(self) -> tuple[Exchange, ...]:
        pairs = zip(self.messages, self.messages[1:], strict=False)
        return tuple(Exchange(a.text, b.text) for a, b in pairs if b.role == "assistant")


class Completions:
    def __init__(self) -> None:
        # The protocol has no conversations, so one is known by what has been said in it.
        self._conversations: dict[tuple[Exchange, ...], str] = {}

    def serve(self, call: Call, performance: Performance) -> None:
        try:
            request = _Request.model_validate_json(call.body())
        except ValidationError as error:
            call.reply_json(_error(str(error), "invalid_request_error"), 400)
            return
        history = request.history()
        message = Received(
            text=request.messages[-1].text,
            route="openai",
            conversation=self._conversations.get(history) or str(uuid.uuid4()),
            history=history,
            mode=request.model,
            headers={name.lower(): value for name, value in call.headers.items()},
        )
        answer = performance.answer(message)
        said = (*history, Exchange(message.text, answer.whole_text))
        self._conversations[said] = message.conversation
        try:
            _Response(call, performance, message, answer).send(streamed=request.stream)
        except ConnectionError:
            message.stopped = not performance.over.is_set()
        finally:
            message.end()


class _Response:
    def __init__(
        self, call: Call, performance: Performance, message: Received, answer: Answer
    ) -> None:
        self.call = call
        self.performance = performance
        self.message = message
        self.answer = answer

    def send(self, *, streamed: bool) -> None:
        answer = self.answer
        self._wait(answer.delay)
        if answer.recording:
            self._refuse(400, _error("A recorded turn plays only on the page.", "unscripted"))
        elif answer.verdict and answer.verdict.status != 200:
            self._refuse(answer.verdict.status, _error(answer.wording, answer.verdict.kind))
        elif streamed:
            self._stream()
        else:
            self._plain()

    def _refuse(self, status: int, body: object) -> None:
        headers: dict[str, str] = {}
        if self.answer.reset_at:
            seconds = (self.answer.reset_at.astimezone(UTC) - datetime.now(UTC)).total_seconds()
            headers["Retry-After"] = str(max(0, math.ceil(seconds)))
        self.message.end()
        self.call.reply_json(body, status, headers)

    def _plain(self) -> None:
        answer = self.answer
        if answer.fault in NEVER_ENDS:
            self._wait(math.inf)
        said = {"role": "assistant", "content": answer.whole_text, **_extras(answer)}
        body = self._envelope("chat.completion", {"message": said}, _finish_reason(answer))
        content = json.dumps(body).encode()
        self.message.end()
        self.call.begin(200, "application/json", {"Content-Length": str(len(content))})
        self.call.wfile.write(
            content[: len(content) // 2] if answer.fault in BREAKS_OFF else content
        )

    def _stream(self) -> None:
        answer = self.answer
        self.call.begin(200, "text/event-stream", {"Transfer-Encoding": "chunked"})
        self._delta({"role": "assistant", "content": ""})
        for piece in answer.pieces(answer.whole_text):
            self._delta({"content": piece})
            self._wait(answer.pace)
        if answer.fault in NEVER_ENDS:
            self._wait(math.inf)
        self.message.end()
        if answer.fault == "dropped":
            return
        if answer.fault in BREAKS_OFF:
            self._event(json.dumps(_error(answer.wording, "server_error")))
        else:
            if extras := _extras(answer):
                self._delta(extras)
            self._delta({}, _finish_reason(answer))
            self._event("[DONE]")
        self.call.chunk(b"")

    def _delta(self, delta: dict[str, Any], finish: str | None = None) -> None:
        self._event(json.dumps(self._envelope("chat.completion.chunk", {"delta": delta}, finish)))

    def _event(self, data: str) -> None:
        self.call.chunk(f"data: {data}\n\n".encode())

    def _envelope(self, kind: str, choice: dict[str, Any], finish: str | None) -> dict[str, Any]:
        return {
            "id": f"chatcmpl-{self.message.conversation}-{self.message.turn}",
            "object": kind,
            "created": int(time.time()),
            "model": self.message.mode or "stand-in",
            "choices": [{"index": 0, **choice, "finish_reason": finish}],
        }

    def _wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while True:
            left = max(0, deadline - time.monotonic())
            if self.call.hung_up(min(left, 0.05)) or self.performance.over.is_set():
                raise ConnectionAbortedError
            if not left:
                return


def _error(wording: str, kind: str) -> dict[str, Any]:
    return {"error": {"message": wording, "type": kind, "code": kind}}


def _finish_reason(answer: Answer) -> str:
    if answer.fault == "disengaged":
        return "content_filter"
    return "length" if answer.cut_off else "stop"


def _extras(answer: Answer) -> dict[str, Any]:
    if answer.fault == "refusal":
        return {"content": None, "refusal": answer.wording}
    sources = [
        {"type": "url_citation", "url_citation": {"title": title, "url": url}}
        for title, url in answer.citations
    ]
    return {"annotations": sources} if sources else {}
