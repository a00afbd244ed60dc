"""The browser bridge and a stand-in, as one thing for tests to talk to."""

import time
from contextlib import contextmanager

from sortie.bridge.backend import ChatOptions, Exchange, Request, Watcher
from sortie.bridge.m365.backend import M365Backend
from sortie.bridge.m365.browser import connect_browser


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return found


class Witness(Watcher):
    """Records what it is told, and runs the actions that a test hangs on it."""

    def __init__(self):
        self.left, self.texts, self.statuses = [], [], []
        self.on_progress = self.on_status = lambda: None
        self.cancel = False

    def leaving(self, handle):
        self.left.append(handle)

    def progress(self, text):
        self.texts.append(text)
        if len(self.texts) == 1:
            self.on_progress()

    def status(self, message):
        self.statuses.append(message)
        self.on_status()

    def cancelled(self):
        return self.cancel


class Copilot:
    def __init__(self, stand_in, settings):
        self.stand_in, self.settings = stand_in, settings
        self.backend = M365Backend(settings)
        self.witness = Witness()
        self._histories = {}

    @property
    def received(self):
        return self.stand_in.received

    def ask(self, text="Question", *, after=None, files=(), **options):
        """Send in a new chat, or in the conversation that ended with the reply `after`."""
        history, handle = (self._histories[id(after)][1], after.handle) if after else ((), "")
        request = Request(text, history, handle, ChatOptions(**options), tuple(files))
        reply = self.backend.send(request, self.witness)
        self._histories[id(reply)] = reply, (*history, Exchange(text, reply.text))
        return reply

    def tabs(self):
        with connect_browser(self.settings, 30) as devtools:
            targets = devtools.call("Target.getTargets")["targetInfos"]
        return [tab for tab in targets if tab["type"] == "page"]

    @contextmanager
    def chat_tab(self):
        """A second connection to the chat's tab, to do what a person or an accident would."""
        tab = next(tab for tab in self.tabs() if tab["url"].startswith(self.stand_in.chat_url))
        with connect_browser(self.settings, 30) as devtools:
            yield devtools, devtools.attach(tab["targetId"], lambda *_: None)

    def in_page(self, expression):
        with self.chat_tab() as (devtools, session):
            answer = devtools.call("Runtime.evaluate", session, expression=expression)
        return answer["result"].get("value")
