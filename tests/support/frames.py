"""Builds a turn's frames for either hub, and feeds them to a TurnReader."""

import json
from datetime import datetime, timedelta, timezone

from sortie.bridge.m365.wire import TurnReader

HUBS = ("Chathub", "StreamHub")
NOW = datetime(2027, 3, 9, 15, 30, tzinfo=timezone(timedelta(hours=2)))
SOCKET = "chat-socket"


def record(value):
    return json.dumps(value) + "\x1e"


def bot(text, message_id="a", **more):
    card = {"type": "AdaptiveCard", "body": [{"type": "TextBlock", "text": text}]}
    return {"author": "bot", "messageId": message_id, "text": text, "adaptiveCards": [card]} | more


class Turn:
    """Each method plays one server record and returns the turn, so that calls chain."""

    def __init__(self, hub, prompt="What is due?", **request):
        self.hub = hub
        self.reader = TurnReader()
        self.records = []
        message = {"author": "user", "text": prompt, "requestId": "ours"}
        if hub == "Chathub":
            call = {"type": 4, "target": "chat", "arguments": [{"message": message, **request}]}
        else:
            body = {"requestId": "ours", "conversationId": "chat-7", "message": message, **request}
            call = {"type": 2, "item": {"type": "chat_request", "chatStreamRequest": body}}
        self.request = record(call | {"invocationId": "4"})
        self.reader.sent(SOCKET, self.request)

    def play(self, value):
        self.records.append(record(value))
        self.reader.received(SOCKET, self.records[-1])
        return self

    def item(self, kind, **fields):
        item = {"type": kind, "requestId": "ours"} | fields
        return self.play({"type": 2, "invocationId": "5", "item": item})

    def update(self, **argument):
        if self.hub == "StreamHub":
            return self.item("message_part", target="update", argument=argument)
        return self.play({"type": 1, "target": "update", "arguments": [argument]})

    def start(self, text="", message_id="a", /, **more):
        cursor = {"j": f"$['{message_id}'].adaptiveCards[0].body[0].text", "p": -1}
        return self.update(cursor=cursor, messages=[bot(text, message_id) | more])

    def delta(self, text):
        return self.update(**{"w" if self.hub == "StreamHub" else "writeAtCursor": text})

    def snapshot(self, text, message_id="a", **more):
        return self.update(messages=[bot(text, message_id, **more)])

    def end(self, value="Success", code="", message="", *, meters=(), **item):
        if self.hub == "StreamHub":
            outcome = {"category": value, "code": code, "message": message}
            return self.item("request_end", outcome=outcome)
        result = {"value": value, "errorCode": code, "message": message}
        result["meteringInformation"] = list(meters)
        item = {"conversationId": "chat-7", "result": result} | item
        return self.play({"type": 2, "invocationId": "4", "item": item})

    def reply(self):
        return self.reader.reply(NOW)
