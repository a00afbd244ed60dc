"""Diffs in colour. Their text steers no terminal."""

from rich.text import Text

from .console import inert

_STYLES = (("+++ ", "bold"), ("--- ", "bold"), ("@@", "cyan"), ("+", "green"), ("-", "red"))


def coloured(text: str) -> Text:
    """Text that is no diff stays plain."""
    styles = _STYLES if text.startswith(("--- a/", "+++ b/")) else ()
    lines = (
        Text(line, next((style for start, style in styles if line.startswith(start)), ""))
        for line in inert(text).split("\n")
    )
    return Text("\n").join(lines)
