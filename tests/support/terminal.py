"""A program in a real pseudo-terminal, and the screen that a person would see."""

import contextlib
import sys
import time

import pyte
import pytest

PATIENCE_SEC = 120


class _Screen(pyte.Screen):
    def __init__(self, columns, rows):
        super().__init__(columns, rows)
        self.scrolled_away = []

    def index(self):
        if self.cursor.y == self.lines - 1:
            self.scrolled_away.append(self.buffer[0])
        super().index()


class Terminal:
    """`lines` and `text` include what has scrolled away. `raw` is all that the program wrote."""

    def __init__(self, command, folder, environment, columns=80, rows=30):
        if sys.platform == "win32":
            pytest.skip("there is no pseudo-terminal to drive")
        import pexpect

        self._pexpect = pexpect
        kept = {k: v for k, v in environment.items() if k not in ("COLUMNS", "LINES", "NO_COLOR")}
        self._process = pexpect.spawn(
            command[0],
            list(map(str, command[1:])),
            cwd=folder,
            env=kept | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"},
            dimensions=(rows, columns),
            encoding="utf-8",
        )
        self.screen = _Screen(columns, rows)
        self.screen.write_process_input = self._process.send
        self._stream = pyte.Stream(self.screen)
        self._from_row = 0
        self.raw = ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.close(force=True)
        self._from_row = 0
        print("\n".join(self.lines))  # Pytest shows it if the test fails.
        assert "Traceback" not in self.text

    def send(self, keys):
        self._process.send(keys)

    def mark(self):
        """From now on, look only at the cursor's row and below."""
        self._from_row = len(self.screen.scrolled_away) + self.screen.cursor.y

    @property
    def lines(self):
        columns = range(self.screen.columns)
        return ["".join(row[x].data for x in columns).rstrip() for row in self._rows()]

    @property
    def text(self):
        """Without line breaks, so that it does not matter where a line was wrapped."""
        return " ".join(" ".join(self.lines).split())

    def colour_of(self, words):
        y, line = next((y, line) for y, line in enumerate(self.lines) if words in line)
        return self._rows()[y][line.index(words)].fg

    def see(self, words):
        self.until(lambda: words in self.text)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SEC
        while not condition():
            is_open = self._read()
            assert (is_open and time.monotonic() < deadline) or condition(), "it never came"

    def settle(self, seconds):
        """For a program that wants a silence before a key."""
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def exit_code(self):
        self.until(lambda: not self._process.isalive())
        while self._read():
            pass
        return self._process.exitstatus

    def _rows(self):
        shown = [self.screen.buffer[y] for y in range(self.screen.lines)]
        return [*self.screen.scrolled_away, *shown][self._from_row :]

    def _read(self):
        try:
            with contextlib.suppress(self._pexpect.TIMEOUT):
                written = self._process.read_nonblocking(65536, timeout=0.1)
                self.raw += written
                self._stream.feed(written)
        except self._pexpect.EOF:
            return False
        return True
