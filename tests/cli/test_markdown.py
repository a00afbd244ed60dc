import io
import re

import pytest
from rich.console import Console

from sortie.cli.markdown import inert_markdown


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\x1b[2Jb\x9b2J\rc", "a\ufffd[2Jb\ufffd2J\ufffdc"),
        ("```\n\x1b]0;x\x07\n```", "\ufffd]0;x\ufffd"),
        ("&#27;[2J &#13; &#x202e;", "&#27;[2J &#13; &#x202e;"),
        ("<http://example.org/%1B]0;x%07%E2%80%AE>", "http://example.org/\ufffd]0;x\ufffd\ufffd"),
        ("[bank](http://example.org/\x1b)", "bank (http://example.org/%EF%BF%BD)"),
        ("![chart](http://example.org/a.png)", "chart (http://example.org/a.png)"),
        ("[1]: http://example.org", "[1]: http://example.org"),
        ("[link=http://example.org]x[/link] :smile:", "[link=http://example.org]x[/link] :smile:"),
        ("| [red]a[/] |\n|-|\n| [/b] |", "[red]a[/]"),
        ("<div>\nList<int>\n</div>", "<div> List<int> </div>"),
    ],
)
def test_nothing_steers_the_terminal_and_nothing_is_hidden(text, shown):
    screen = io.StringIO()
    Console(file=screen, force_terminal=True, width=200).print(inert_markdown(text))
    without_colours = re.sub(r"\x1b\[[\d;]*m", "", screen.getvalue())
    assert shown in without_colours
    assert without_colours.replace("\n", "").isprintable()
