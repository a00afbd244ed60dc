"""A scripted model for jobs."""

import json
import re
import threading

from support.command import fenced_json


def verdict(ok, reason="It is so."):
    return fenced_json({"ok": ok, "reason": reason})


def rows_in(prompt):
    """The rows that a batch's message asks about."""
    return json.loads(re.findall(r"(?s)~~~~json\n(\[\n.*?\n\])\n~~~~", prompt)[-1])


def by_words(replies):
    """Answers by the first key that the prompt holds, in whatever order the prompts come.

    A reply is a text, a function of the prompt, or a list of those to use up in turn.
    """
    lock = threading.Lock()

    def script(received):
        with lock:
            reply = next(reply for words, reply in replies.items() if words in received.text)
            reply = reply.pop(0) if isinstance(reply, list) else reply
        return reply(received.text) if callable(reply) else reply

    return script


def states(run):
    return {step["id"]: step["state"] for step in run["steps"]}
