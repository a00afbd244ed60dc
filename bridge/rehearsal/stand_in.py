"""Starts and stops the stand-in's servers."""

import threading
from typing import Any, Self

from .completions import Completions
from .options import PageOptions
from .script import Performance, Received, Script
from .web import LOOPBACK, Call, WebServer


class StandIn:
    def __init__(self, script: Script = (), **page_options: Any) -> None:
        self._performance = Performance(script, PageOptions(**page_options))
        self._completions = Completions()

    def __enter__(self) -> Self:
        self._web = WebServer(self._route)
        threading.Thread(target=self._web.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._performance.over.set()
        self._web.shutdown()
        self._web.server_close()

    @property
    def chat_url(self) -> str:
        return f"http://{LOOPBACK}:{self._web.server_port}/chat"

    @property
    def openai_url(self) -> str:
        return f"http://{LOOPBACK}:{self._web.server_port}/v1"

    @property
    def received(self) -> list[Received]:
        return list(self._performance.received)

    def play(self, script: Script, **page_options: Any) -> None:
        previous = self._performance
        self._performance = Performance(script, PageOptions(**page_options))
        previous.over.set()

    def _route(self, call: Call) -> None:
        self._completions.serve(call, self._performance)
