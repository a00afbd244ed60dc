"""A model's Markdown for the terminal: no escapes, no hyperlinks, and no word left out."""

from markdown_it import MarkdownIt
from rich.markdown import Markdown

from .console import inert

# With HTML on, rich would drop the `<int>` of `List<int>`. An entity can spell a control
# character, and an image or a link definition would hide its address.
_PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["strikethrough", "table"])
    .disable(["entity", "image", "reference"])
)


def inert_markdown(text: str) -> Markdown:
    """A link is shown as its words and its address."""
    markdown = Markdown("", code_theme="ansi_dark", hyperlinks=False)
    markdown.parsed = _PARSER.parse(inert(text))
    for token in markdown.parsed:
        for child in token.children or ():
            # The words of <https://…> are decoded from its address, `%1B` included.
            child.content = inert(child.content)
    return markdown
