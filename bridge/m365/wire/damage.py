"""What Copilot's filter does to a snapshot, and how to undo it from text that was not filtered.

`restore` walks the two texts side by side. Each difference must have a known cause: the filter
struck the snapshot there, or the stream skipped something. Anything else makes it a guess.
"""

import re
from dataclasses import dataclass

from ...markup import CITATION, ENTITY_NAMES

_LABEL = r"\[[^\[\]\n]{1,200}\]:\s*"
# What was written, and what is left of it in a snapshot.
_FILTERS = [
    (re.compile(written), left)
    for written, left in [
        (_LABEL, ""),
        (r"(?s)\[.{0,4000}?\]\(([^)]{0,2000})\)", r"\1"),
        (r"""<script\b[^<>]{0,500}?src=["']([^"'<>]{0,2000})["'][^<>]{0,500}></""", r"\1"),
        (r"\](?=:)", r"\\]"),
        ("<", "&lt;"),
        (">", "&gt;"),
        (CITATION, ""),
        (f"</?(?:{ENTITY_NAMES})>", ""),
    ]
]
_OPENERS = "[<\ue200"
_ANCHOR = re.compile(rf"(?s).[^\n{re.escape(_OPENERS)}]{{0,11}}")
_ENDS_IN_LABEL = re.compile(rf"{_LABEL}\Z")
# What the filter leaves of `[int]::`, `<script src="a.js">` and `[int]::Parse(s)`.
_SCARS = re.compile(r"\w\\\]::|\.m?jsscript>|(?<![^\s(=]):[A-Z]\w{0,80}\(")

_MIN_OVERLAP = 8
_LOOK_AROUND = 200
_LONGEST_GAP = 4000


@dataclass(frozen=True)
class Restored:
    text: str
    """The snapshot, with what the filter took put back."""
    ahead: str = ""
    """What the stream holds beyond the snapshot's end."""
    guessed: bool = False


@dataclass(frozen=True)
class _Strike:
    """A place where the filter struck: where it ends in each text, and how well they go on."""

    agreement: int
    stream_end: int
    snapshot_end: int


def restore(stream: str, snapshot: str) -> Restored:
    parts: list[str] = []
    here = there = matched = 0
    struck = skipped = guessed = False
    while True:
        run = _agreement(stream, here, snapshot, there, len(stream))
        parts.append(stream[here : here + run])
        here, there, matched = here + run, there + run, matched + run
        if here == len(stream):
            more = snapshot[there:]
            # A label takes the white space after it along, and the stream may not have had it all.
            unsure = struck and (matched < _MIN_OVERLAP or (not run and _ends_in_label(parts[-2])))
            return Restored("".join(parts) + more, guessed=guessed or bool(more and unsure))
        if there == len(snapshot):
            return Restored("".join(parts), stream[here:], guessed or skipped)
        strike = _strike_at(stream, here, snapshot, there, run)
        gap_end = -1 if strike and strike.agreement else _gap_end(stream, here, snapshot, there)
        if gap_end >= 0:
            # Right beside a strike, nothing tells which of the two came first.
            guessed, skipped = guessed or (struck and not run), True
            parts.append(snapshot[there:gap_end])
            there = gap_end
        elif strike:
            struck = True
            parts.append(stream[here : strike.stream_end])
            here, there = strike.stream_end, strike.snapshot_end
        else:
            return Restored("".join(parts) + _splice(stream[here:], snapshot[there:]), guessed=True)


def is_label(text: str) -> bool:
    return _ENDS_IN_LABEL.match(text) is not None


def scars_in(text: str) -> set[str]:
    return set(_SCARS.findall(text))


def _ends_in_label(struck: str) -> bool:
    return struck.rstrip().endswith(":")


def _agreement(stream: str, here: int, snapshot: str, there: int, limit: int) -> int:
    """How far the texts agree from these places. Strides double, so a long run is few steps."""
    limit = min(limit, len(stream) - here, len(snapshot) - there)
    length, stride = 0, 1
    while length < limit and stride:
        stride = min(stride, limit - length)
        if snapshot.startswith(stream[here + length : here + length + stride], there + length):
            length, stride = length + stride, stride * 2
        else:
            stride //= 2
    return length


def _strike_at(stream: str, here: int, snapshot: str, there: int, run: int) -> _Strike | None:
    # The texts may agree a little way into a strike, as `[a]: [b]` and `[b]` do.
    floor = here - min(run, _LOOK_AROUND)
    starts = [here, *(stream.rfind(opener, floor, here) for opener in _OPENERS)]
    strikes: list[_Strike] = []
    for start in (start for start in starts if start >= 0):
        for written, template in _FILTERS:
            found = written.match(stream, start)
            if not found or found.end() <= here:
                continue
            left, left_start = found.expand(template), there - (here - start)
            if snapshot.startswith(left, left_start):
                end = left_start + len(left)
                agreement = _agreement(stream, found.end(), snapshot, end, _LOOK_AROUND)
                strikes.append(_Strike(len(left) + agreement, found.end(), end))
    return max(strikes, key=lambda strike: strike.agreement, default=None)


def _gap_end(stream: str, here: int, snapshot: str, there: int) -> int:
    """Where the snapshot meets the stream again after text that the stream skipped, or -1."""
    anchor = _ANCHOR.match(stream, here)
    return snapshot.find(anchor[0], there, there + _LONGEST_GAP) if anchor else -1


def _splice(stream: str, snapshot: str) -> str:
    """The best guess for texts that differ from their first character for no known cause."""
    for length in range(min(len(stream), _LOOK_AROUND), _MIN_OVERLAP - 1, -1):
        if (place := snapshot.rfind(stream[-length:])) >= 0:
            return stream + snapshot[place + length :]
    return stream + snapshot if stream[0] in _OPENERS and len(stream) < _LOOK_AROUND else snapshot
