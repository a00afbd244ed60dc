"""Typed looks into JSON from a server, where any part may be missing or of another shape."""

import json
from typing import Any, cast

Json = dict[str, Any]

_LONGEST_QUOTE = 300


def parse_object(text: str | bytes) -> Json | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return cast("Json", value) if isinstance(value, dict) else None


def at(value: Any, *path: str) -> Any:
    for key in path:
        value = cast("Json", value).get(key) if isinstance(value, dict) else None
    return value


def object_at(value: Any, *path: str) -> Json:
    found = at(value, *path)
    return cast("Json", found) if isinstance(found, dict) else {}


def objects_at(value: Any, *path: str) -> list[Json]:
    found = at(value, *path)
    items = cast("list[Any]", found) if isinstance(found, list) else []
    return [item for item in items if isinstance(item, dict)]


def text_at(value: Any, *path: str) -> str:
    found = at(value, *path)
    return found if isinstance(found, str) else ""


def count_at(value: Any, *path: str) -> int | None:
    found = at(value, *path)
    return found if type(found) is int else None


def whole_characters(text: str) -> str:
    """Join the halves of an emoji that arrived apart. A half left alone cannot be saved."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def quoted(said: str) -> str:
    """The end of an error's sentence: the server's own words, if it had any."""
    words = whole_characters(" ".join(said.split())[:_LONGEST_QUOTE])
    return f': "{words.removesuffix(".")}".' if words else "."
