"""Names as people write them: in any case, and with a space or hyphen for an underscore."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any

_MOST_LISTED = 12
_MOST_COMPARED = 1000


def fold(name: str) -> str:
    return name.strip().casefold().replace("-", "_").replace(" ", "_")


def find_key(mapping: Mapping[Any, Any], name: str) -> str | None:
    """The key spelled exactly so, else the first that differs only in how it is written."""
    if name in mapping:
        return name
    folded = fold(name)
    return next((key for key in mapping if isinstance(key, str) and fold(key) == folded), None)


def nearest(name: str, known: Iterable[str]) -> str | None:
    by_fold = {fold(other): other for other in list(known)[:_MOST_COMPARED]}
    close = difflib.get_close_matches(fold(name[:100]), by_fold, n=1, cutoff=0.7)
    return by_fold[close[0]] if close else None


def suggest(name: str, known: Iterable[str]) -> str:
    """A way out for an unknown name: the nearest spelling, else what there is."""
    choices = list(known)
    if close := nearest(name, choices):
        return f"Did you mean `{close}`?"
    if not choices:
        return ""
    more = ", …" if len(choices) > _MOST_LISTED else "."
    return "There is: " + ", ".join(choices[:_MOST_LISTED]) + more


def shorten(text: str, most: int = 60) -> str:
    """One short line of a user's text, for a message."""
    line = " ".join(text[: most * 4].split())
    return line if len(line) <= most else f"{line[: most - 1]}…"
