"""The manual is whole and current: its links lead somewhere, and tests run its examples."""

import re
import runpy

import pytest

from sortie.cli.app import COMMANDS
from support.manual import PAGES, ROOT, Page

NAMES = {name for commands in COMMANDS.values() for name, _, _ in commands}


def test_the_reference_pages_are_current():
    for file, page in runpy.run_path(ROOT / "docs" / "generate.py")["PAGES"].items():
        assert (ROOT / "docs" / file).read_text("utf-8") == page(), "run docs/generate.py"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_commands_exist(page):
    text = page.read_text("utf-8")
    prose = re.sub(r"(?ms)^(`{3,}).*?^\1$|`[^`\n]*`", "", text)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (page.parent / file if file else page).read_bytes()
        headings = re.findall(r"(?m)^#+ (.*)", target.decode()) if anchor else []
        slugs = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
        assert not anchor or anchor in slugs
    assert set(re.findall(r"`sortie ([a-z]+)", text)) <= NAMES


def test_every_page_with_an_example_has_a_test_that_runs_it():
    tests = "".join(file.read_text("utf-8") for file in (ROOT / "tests").rglob("test_*.py"))
    with_examples = {page.name for page in PAGES if Page(page.name).blocks}
    assert with_examples == set(re.findall(r'examples_of\("([\w.-]+)"\)', tests))
