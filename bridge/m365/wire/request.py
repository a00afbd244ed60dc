"""What the page sent. Its shape tells the hubs apart, since a socket's address may be unseen."""

from dataclasses import dataclass
from typing import Literal

from ...shapes import Json, at, object_at, objects_at, text_at
from .records import Kind

Hub = Literal["Chathub", "StreamHub"]

_WORK_SCENARIO = "bizchat-as-gpt-scenario"


@dataclass(frozen=True)
class SentRequest:
    hub: Hub
    invocation_id: str
    request_id: str
    conversation_id: str
    message: Json
    work: bool | None

    @property
    def echo(self) -> str:
        return text_at(self.message, "text")


def chat_request_in(record: Json) -> SentRequest | None:
    hub: Hub
    if record.get("type") == Kind.STREAM_CALL and record.get("target") == "chat":
        hub, body = "Chathub", next(iter(objects_at(record, "arguments")), object_at(None))
    elif text_at(record, "item", "type") == "chat_request":
        hub, body = "StreamHub", object_at(record, "item", "chatStreamRequest")
    else:
        return None
    if not isinstance(at(body, "message", "text"), str):
        return None
    work = any(gpt.get("id") == _WORK_SCENARIO for gpt in objects_at(body, "gpts"))
    topic = text_at(record, "item", "topicId").removeprefix("/conversations/")
    return SentRequest(
        hub=hub,
        invocation_id=text_at(record, "invocationId"),
        request_id=text_at(body, "requestId") or text_at(body, "message", "requestId"),
        conversation_id=text_at(body, "conversationId") or topic,
        message=object_at(body, "message"),
        # Only on StreamHub is the scenario's absence known to mean that the switch is off.
        work=work if work or hub == "StreamHub" else None,
    )


def is_stop(record: Json) -> bool:
    return "stop" in (record.get("target"), at(record, "item", "type"))
