"""What Copilot's filter does to a snapshot, and how to undo it from text that was not filtered.

A stream and a snapshot of one message differ for two known causes: the filter struck the
snapshot, or the stream skipped something. Where exactly one cause explains every difference, the
text is certain. Anything else is a guess.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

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
_LABELS = re.compile(rf"(?>(?:{_LABEL})+)")
_TARGETS = re.compile(r"\[[^\[\]\n]{1,200}\][:(]|<script")
_ESCAPES = ("&lt;", "&gt;", "\\]:")
# What the filter leaves of `[int]::`, `<script src="a.js">` and `[int]::Parse(s)`.
_SCARS = re.compile(r"\w\\\]::|\.m?jsscript>|(?<![^\s(=]):[A-Z]\w{0,80}\(")

_MIN_OVERLAP = 8
_LOOK_AROUND = 200


@dataclass(frozen=True)
class Restored:
    text: str
    """The snapshot, with what the filter took put back."""
    ahead: str = ""
    """What the stream holds beyond the snapshot's end."""
    guessed: bool = False


class _Place(NamedTuple):
    """The same place in both texts, and how far they had agreed on reaching it."""

    in_stream: int
    in_snapshot: int
    run: int = 0


def restore(stream: str, snapshot: str) -> Restored:
    here, there, run = _furthest_alignment(stream, snapshot)
    more = snapshot[there:]
    if not more:
        return Restored(stream[:here], stream[here:])
    if here < len(stream):
        if _only_skipped(stream, snapshot):
            return Restored(snapshot)
        return Restored(stream[:here] + _splice(stream[here:], more), guessed=True)
    if run >= min(_MIN_OVERLAP, len(stream)):
        return Restored(stream + more)
    # A label takes the white space after it along, and the stream may not have had all of that.
    ends_in_label = not run and stream.rstrip().endswith(":")
    doubtful = ends_in_label or there < _MIN_OVERLAP or _only_skipped(stream, snapshot)
    return Restored(stream + more, guessed=doubtful)


def is_only_labels(text: str) -> bool:
    return _LABELS.fullmatch(text) is not None


def scars_in(text: str) -> set[str]:
    return set(_SCARS.findall(text))


def _furthest_alignment(stream: str, snapshot: str) -> _Place:
    """Walk both texts, passing each difference as a strike of the filter, until one text ends."""
    pending = [_Place(0, 0)]
    seen: set[tuple[int, int]] = set()
    furthest = pending[0]
    while pending and len(seen) <= len(stream):
        here, there, _ = pending.pop()
        run = _agreement(stream, here, snapshot, there)
        place = _Place(here + run, there + run, run)
        if place.in_stream == len(stream) or place.in_snapshot == len(snapshot):
            return place
        if place[:2] not in seen:
            seen.add(place[:2])
            furthest = max(furthest, place, key=lambda place: place.in_snapshot)
            pending += sorted(_past_strikes(stream, snapshot, place), reverse=True)
    return furthest


def _past_strikes(stream: str, snapshot: str, difference: _Place) -> Iterator[_Place]:
    here, there, run = difference
    # The texts may agree a little way into a strike, as `[a]: [b]` and `[b]` do.
    floor = here - min(run, _LOOK_AROUND)
    for start in {here, *(stream.rfind(opener, floor, here) for opener in _OPENERS)} - {-1}:
        for written, template in _FILTERS:
            found = written.match(stream, start)
            if found and found.end() > here:
                left, left_start = found.expand(template), there - (here - start)
                if snapshot.startswith(left, left_start):
                    yield _Place(found.end(), left_start + len(left))


def _agreement(stream: str, here: int, snapshot: str, there: int) -> int:
    """How far the texts agree from these places. Strides double, so a long run is few steps."""
    limit = min(len(stream) - here, len(snapshot) - there)
    length, stride = 0, 1
    while length < limit and stride:
        stride = min(stride, limit - length)
        if snapshot.startswith(stream[here + length : here + length + stride], there + length):
            length, stride = length + stride, stride * 2
        else:
            stride //= 2
    return length


def _only_skipped(stream: str, snapshot: str) -> bool:
    """Whether the snapshot holds all of the stream in order, with no sign of the filter."""
    remaining = iter(snapshot)
    return (
        all(character in remaining for character in stream)
        and Counter(_TARGETS.findall(stream)) <= Counter(_TARGETS.findall(snapshot))
        and all(escape in stream for escape in _ESCAPES if escape in snapshot)
    )


def _splice(stream: str, snapshot: str) -> str:
    """The best guess for texts that differ from their first character for no known cause."""
    for length in range(min(len(stream), _LOOK_AROUND), _MIN_OVERLAP - 1, -1):
        if (place := snapshot.rfind(stream[-length:])) >= 0:
            return stream + snapshot[place + length :]
    return stream + snapshot if stream[0] in _OPENERS and len(stream) < _LOOK_AROUND else snapshot
