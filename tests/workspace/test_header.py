import random
import re

import pytest

from sortie.workspace.header import parse_document


def test_the_header_is_not_yaml():
    document = parse_document('\n \n--- \nTitle: "A: b" # c\nx-1_: no\nX-1_ : 07:30\n----\nHi', "f")
    assert document.value("TITLE") == '"A: b" # c'
    assert (document.value("x-1_"), document.line_of("x-1_")) == ("07:30", 6)
    assert list(document.body_lines()) == [(8, "Hi")]


def test_comments_go_and_lines_keep_their_numbers():
    text = "---\n---\n\n<!-- a\nb -->\none <!-- c --> two\n\n  <!--\n-->\nthree\n"
    document = parse_document(text, "f")
    assert list(document.body_lines()) == [(6, "one  two"), (7, ""), (10, "  three")]
    assert parse_document(text, "f", keep_comments=True).body.count("<!--") == 3


@pytest.mark.parametrize(
    ("text", "line", "severity", "cause"),
    [
        ("\n---\ntitle: x\nAsk.", 2, "error", "never closed"),
        ("---\nrequired:\n  - a\n---\nAsk.", 3, "warning", "skipped"),
        ("---\na: 1\nA: 2\n---\nAsk.", 3, "warning", "also set on line 2"),
        ("Ask.\n<!-- private", 2, "warning", "never closed"),
        ("<!-- x -->\n---\na: 1\n---\nAsk.", 2, "warning", "ordinary text"),
    ],
)
def test_likely_mistakes_are_named(text, line, severity, cause):
    (problem,) = parse_document(text, "f").problems
    assert (problem.line, problem.severity) == (line, severity)
    assert cause in problem.cause


@pytest.mark.parametrize("text", ["", "---", "---\nJust a rule above this.", "a\n---\nb: c\n---"])
def test_text_without_a_header_is_all_body(text):
    document = parse_document(text, "f")
    assert (document.header, document.body, document.problems) == ({}, text, ())


def test_body_and_lines_agree_with_a_plain_model():
    chance = random.Random(7)
    for _ in range(300):
        text = "start"
        for _ in range(chance.randrange(25)):
            line = text.count("\n") + 1
            text += chance.choice(["\n", " ", "<!--", "-->", f"[{line}]"])
        document = parse_document(text, "f")
        assert document.body == re.sub(r"(?s)<!--.*?-->\n?", "", text).strip()
        for mark in re.finditer(r"\[(\d+)\]", document.body):
            assert document.line_at(mark.start()) == int(mark[1])
