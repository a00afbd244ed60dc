import pytest

from sortie.errors import InvalidInput
from sortie.replies.edits import (
    NoMatch,
    Pair,
    apply_pairs,
    check_change,
    decoded_for,
    encode_like,
    read_pairs,
    replace_lines,
)

CODE = """\
def total(rows):
    amount = 0
    for row in rows:
        amount += row.price
    return amount
"""
TWICE = "first = 1\nx = 0\nsecond = 2\nx = 0\n"


def edited(text, search, replacement, path="a.py", **hints):
    return apply_pairs(path, text, [Pair(search, replacement, **hints)]).text


@pytest.mark.parametrize(
    "body",
    [
        "####### SEARCH\nold\n####### REPLACE\nnew\n####### END",
        "  ####### SEARCH\nold\n####### REPLACE\nnew\n",
        "<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPLACE",
        "&lt;&lt;&lt;&lt;&lt; SEARCH\nold\n=====\nnew\n&gt;&gt;&gt;&gt;&gt; REPLACE",
        "EARCH\nold\n=======\nnew\n</EPLACE",
        "<SEARCH\nold\n=======\nnew\n>>>",
        "old\n=======\nnew",
    ],
)
def test_markers_are_read_in_every_spelling(body):
    assert read_pairs(body) == [Pair("old", "new")]


def test_older_markers_are_content_beside_current_ones_and_hints_are_read():
    body = "####### SEARCH line 7\nTitle\n=======\n####### REPLACE\n"
    body += "####### SEARCH all\na\n####### REPLACE\nb"
    assert read_pairs(body) == [Pair("Title\n=======", "", 7), Pair("a", "b", everywhere=True)]


@pytest.mark.parametrize("body", ["just text", "SEARCH\nold", "SEARCH\na\n=======\nb\n=======\nc"])
def test_a_block_whose_pairs_are_unclear_is_refused(body):
    with pytest.raises(InvalidInput, match="####### SEARCH"):
        read_pairs(body)


@pytest.mark.parametrize(
    ("search", "replacement"),
    [
        ("row.price", "row.cost"),
        ("        amount += row.price  ", "        amount += row.cost"),
        ("for row in rows:\n    amount += row.price", "for row in rows:\n    amount += row.cost"),
        ("Amount  += row.\u200bprice", "amount += row.cost"),
        (CODE.replace("amount = 0", "amount = 0  # none yet"), CODE.replace("price", "cost")),
        ("def total(rows):\n    # ...\n    return amount", CODE.replace("price", "cost")[:-1]),
    ],
)
def test_each_level_finds_the_place(search, replacement):
    assert edited(CODE, search, replacement) == CODE.replace("price", "cost")


def test_new_lines_take_the_indentation_and_the_tabs_of_the_file():
    assert "    amount = 0\n    count = 0\n" in edited(CODE, "amount = 0", "amount = 0\ncount = 0")
    spelled_out = edited(CODE, "amount = 0", "amount = 0\n    count = 0")
    assert "    amount = 0\n    count = 0\n" in spelled_out
    new = edited("if (a) {\n\tb();\n}\n", "    b();", "    if (c)\n        b();", "a.js")
    assert new == "if (a) {\n\tif (c)\n\t\tb();\n}\n"


def test_an_uneven_shift_is_refused_in_python():
    with pytest.raises(InvalidInput, match="indentation"):
        edited(CODE, "for row in rows:\namount += row.price", "pass")


def test_a_gap_in_the_replacement_never_takes_the_place_of_code():
    with pytest.raises(InvalidInput, match="real lines"):
        edited(CODE, "def total(rows):\n...\n    return amount", "def f(rows):\n...\n    return 1")


def test_an_empty_replacement_removes_the_line():
    assert edited(CODE, "    amount = 0", "") == CODE.replace("    amount = 0\n", "")


def test_several_matches_are_settled_or_listed():
    second = "first = 1\nx = 0\nsecond = 2\nx = 5\n"
    assert edited(TWICE, "x = 0", "x = 5", everywhere=True).count("x = 5") == 2
    assert edited(TWICE, "x = 0", "x = 5", line=5) == second
    assert apply_pairs("a.py", TWICE, [Pair("x = 0", "x = 5")], range(3, 5)).text == second
    after = apply_pairs("a.py", TWICE, [Pair("second", "second"), Pair("x = 0", "x = 5")])
    assert after.text == second
    with pytest.raises(InvalidInput, match="2 places, at lines 2, 4"):
        edited(TWICE, "x = 0", "x = 5")
    with pytest.raises(InvalidInput, match="2 places"):
        edited(TWICE, "X=0", "x = 5", everywhere=True)


def test_no_match_names_the_closest_lines():
    with pytest.raises(NoMatch, match="pair 2") as miss:
        apply_pairs("a.py", "\n" * 20 + CODE, [Pair("= 0", "= 1"), Pair("amount += r.cost", "z")])
    assert 24 in miss.value.lines
    assert 5 not in miss.value.lines


@pytest.mark.parametrize(
    "pair",
    [
        Pair("        amount += row.price", "        amount += row.cost"),
        Pair("    amount = 0", "    amount = 0\n    count = 0"),
        Pair(CODE, CODE.replace("price", "cost")),
    ],
)
def test_an_edit_that_is_sent_again_changes_nothing(pair):
    once = apply_pairs("a.py", CODE, [pair]).text
    again = apply_pairs("a.py", once, [pair])
    assert once != CODE
    assert (again.text, again.notes) == (once, ["pair 1 was already applied"])


def test_a_short_replacement_somewhere_in_a_line_is_not_taken_for_applied():
    with pytest.raises(NoMatch):
        edited(CODE, "something else", "0")


def test_entities_are_decoded_in_code_and_kept_where_they_are_meant():
    assert edited("if a < b:\n", "if a &lt; b:", "if a &lt;= b:") == "if a <= b:\n"
    assert edited("<p>a</p>\n", "&lt;p&gt;a", "&lt;p&gt;b", "a.html") == "<p>b</p>\n"
    assert edited("<p>a</p>\n", "<p>a", "<p>a &lt; b", "a.html") == "<p>a &lt; b</p>\n"
    assert edited('e = "&lt;"\n', 'e = "&lt;"', 'less = "&lt;"') == 'less = "&lt;"\n'
    assert decoded_for("a.py", 's.replace("<", "&lt;")') == 's.replace("<", "&lt;")'
    assert decoded_for("a.html", "&lt;b&gt;", whole_file=True) == "<b>"


def test_lines_are_replaced_by_number():
    assert replace_lines("a.txt", "a\nb\nc\n", 2, 3, "x").text == "a\nx\n"
    with pytest.raises(InvalidInput, match="lines 1-3"):
        replace_lines("a.txt", "a\nb\nc\n", 2, 4, "x")


@pytest.mark.parametrize(
    ("path", "new", "why"),
    [
        ("a.js", "if (a) {\n", "braces"),
        ("a.html", "<script>\n", "script tags"),
        ("a.py", "# ... rest of the code ...\n", "left out"),
        ("a.cs", "// existing code here\n", "left out"),
        ("a.py", "<<<<<<< HEAD\n", "marker"),
    ],
)
def test_the_marks_of_a_damaged_reply_are_refused_unless_they_were_there(path, new, why):
    with pytest.raises(InvalidInput, match=why):
        check_change(path, "", new, is_edit=True)
    check_change(path, new, f"{new}x\n", is_edit=True)
    check_change("notes.md", "", new, is_edit=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_encoding_mark_and_line_ends_are_kept(encoding, end):
    old = f"café{end}old{end}".encode(encoding)
    assert encode_like("a.txt", "café\nnew €\n", old) == f"café{end}new €{end}".encode(encoding)


def test_mixed_line_ends_stay_and_a_character_that_does_not_fit_is_refused():
    assert encode_like("a", "a\nb\nx\nc\n", b"a\r\nb\nc\r\n") == b"a\r\nb\nx\r\nc\r\n"
    with pytest.raises(InvalidInput, match="windows-1252"):
        encode_like("a.txt", "日本", "café".encode("windows-1252"))
