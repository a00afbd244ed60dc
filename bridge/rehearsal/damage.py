"""What the service's filter does to a snapshot of the text."""

import re
from collections.abc import Callable
from functools import partial

from .answer import Damage


def escape_angles(text: str) -> str:
    return text.replace("<", "&lt;").replace(">", "&gt;")


def _swallow_link(text: str) -> str:
    """Everything from the first `[` through `](` goes, and so does the `)`."""
    before, _, rest = text.partition("[")
    _, _, rest = rest.partition("](")
    address, closed, after = rest.partition(")")
    return before + address + after if closed else text


FILTERS: dict[Damage | None, Callable[[str], str]] = {
    None: str,
    "label": partial(re.compile(r"\[\w+\]:\s*").sub, ""),
    "link": _swallow_link,
    "script": partial(re.compile(r'<script src="([^"]*)"></').sub, r"\1"),
    "escape": partial(re.compile(r"(\[\w+)\]:").sub, r"\1\\]:"),
    "entities": escape_angles,
}
