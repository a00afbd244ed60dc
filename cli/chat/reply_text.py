"""What of a reply is meant for the person, and the JSON in an answer."""

from typing import Any

from markdown_it import MarkdownIt

from ...replies.actions import read_actions
from ...replies.scan import pieces

_BLOCKS = MarkdownIt().disable(["inline", "html_block"])


def prose_of(reply: str) -> str:
    """Without its action blocks. The reply may be only half there."""
    lines = reply.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for token in reversed(_BLOCKS.parse(reply)):
        if token.type == "fence" and token.map:
            block = slice(*token.map)
            if read_actions("\n".join(lines[block])):
                lines[block] = [""]
    return "\n".join(lines).strip()


def json_in(answer: str) -> Any:
    """The last object or list that stands by itself, or None."""
    values = [piece.value for piece in pieces(answer) if piece.set_apart and not piece.fault]
    return values[-1] if values else None
