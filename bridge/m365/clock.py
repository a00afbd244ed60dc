"""Time for timeouts: it stands still while the computer sleeps."""

import time

# Every wait looks at its stopwatch many times a second, so a gap this long was a sleep.
_SLEEP_GAP = 5.0


class Stopwatch:
    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._elapsed = 0.0
        self._read_at = time.monotonic()

    @property
    def elapsed(self) -> float:
        now = time.monotonic()
        self._elapsed += min(now - self._read_at, _SLEEP_GAP)
        self._read_at = now
        return self._elapsed
