"""Single keys, while a turn runs. Ctrl+C is a key like any other, so it cuts nothing in half."""

import time
from collections.abc import Callable, Generator, Mapping
from contextlib import contextmanager

from prompt_toolkit.input import Input
from prompt_toolkit.keys import Keys

from .. import console

STOP = Keys.ControlC.value
# A key answers a question only after this much silence, so typing ahead approves nothing.
QUIET_SEC = 0.4
_POLL_SEC = 0.02


class Keyboard:
    def __init__(self, terminal: Input) -> None:
        self._terminal = terminal
        self._last_typed = 0.0
        self.draft = ""
        """What was typed ahead. The next input line starts with it."""

    @contextmanager
    def listening(self) -> Generator[None]:
        with self._terminal.raw_mode():
            yield

    def choose(self, choices: Mapping[str, str], is_open: Callable[[], bool] = lambda: True) -> str:
        """One of the keys, or STOP. Nothing once the question is no longer open."""
        with self.listening():
            while not (key := self.pressed(wait=QUIET_SEC)) and not self._is_quiet:
                pass
            if not key:
                console.tell(
                    "   ".join(f"[{each}] {does}" for each, does in choices.items()), "cyan"
                )
            while not key and is_open():
                key = self.pressed("".join(choices), wait=1)
        return key

    @property
    def _is_quiet(self) -> bool:
        return time.monotonic() - self._last_typed >= QUIET_SEC

    def pressed(self, choices: str = "", wait: float = 0) -> str:
        """STOP, one of `choices`, or nothing. Other keys go to the draft."""
        deadline = time.monotonic() + wait
        while True:
            presses = self._terminal.read_keys()
            if self._terminal.closed:
                raise EOFError
            if any(press.key == Keys.ControlC for press in presses):
                return STOP
            if len(presses) == 1 and self._is_quiet and presses[0].key.lower() in set(choices):
                return presses[0].key.lower()
            for press in presses:
                self._last_typed = time.monotonic()
                if press.key == Keys.Backspace:
                    self.draft = self.draft[:-1]
                elif press.key == Keys.BracketedPaste or len(press.key) == 1:
                    self.draft += press.data
            if time.monotonic() >= deadline:
                return ""
            time.sleep(_POLL_SEC)
