"""`sortie chat` in a pseudo-terminal."""

import sys

from support.terminal import Terminal

CTRL_C, CTRL_D, UP, ALT_ENTER = "\x03", "\x04", "\x1b[A", "\x1b\r"


class Chat(Terminal):
    def __init__(self, sortie, *options, columns=80):
        command = [sys.executable, "-m", "sortie", "chat", *options]
        super().__init__(command, sortie.folder, sortie.environment, columns)

    def ready(self):
        """Wait for an input line, which stands above the status."""
        self.until(lambda: "left in this chat" in self.lines[-1] and self._typed().startswith(">"))

    def type(self, keys):
        self.ready()
        self.mark()
        self.send(keys)

    def ask(self, keys, expected):
        self.type(f"{keys}\r")
        self.see(expected)

    def press(self, key, when):
        self.see(when)
        self.mark()
        self.send(key)

    def _typed(self):
        return self.screen.display[self.screen.cursor.y]
