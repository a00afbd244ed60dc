"""The manual says what the product does: its commands parse, and its walk-through runs."""

import re
import runpy
import shlex
from itertools import takewhile
from pathlib import Path

import pytest

from sortie.cli.app import COMMANDS, arranged, build_app
from sortie.settings import parse_settings
from support.browser import needs_browser
from support.command import fenced_json

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NAMES = {name for commands in COMMANDS.values() for name, _, _ in commands}
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, label=r"\w*"):
    fences = re.findall(r"(?ms)^(`{3,})(\w*)\n(.*?)^\1$", page.read_text("utf-8"))
    return [text for _, found, text in fences if re.fullmatch(label, found)]


def commands_in(page):
    lines = (line for block in blocks(page) for line in block.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("sortie ")]


def test_the_reference_pages_are_current():
    for file, page in runpy.run_path(ROOT / "docs" / "generate.py")["PAGES"].items():
        assert (ROOT / "docs" / file).read_text("utf-8") == page(), "run docs/generate.py"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in readme] == []


@every_page
def test_links_commands_and_settings_exist(page):
    text = page.read_text("utf-8")
    prose = re.sub(r"(?ms)^(`{3,}).*?^\1$|`[^`\n]*`", "", text)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (page.parent / file if file else page).read_bytes()
        headings = re.findall(r"(?m)^#+ (.*)", target.decode()) if anchor else []
        slugs = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
        assert not anchor or anchor in slugs
    assert set(re.findall(r"`sortie ([a-z]+)", text)) <= NAMES
    app = build_app()
    for words in commands_in(page):
        own = list(takewhile(lambda word: word not in ("|", ">", ">>"), words))
        app.parse_args(arranged(app, own), exit_on_error=False, print_error=False)
    for block in blocks(page, "toml"):
        parse_settings(block, environment=False)


def test_the_readmes_runbook_gives_its_result(sortie, model, folder):
    (runbook,), (result,) = blocks(PAGES[0], "markdown"), blocks(PAGES[0], "json")
    folder.write("Runbooks/quotes.runbook.md", runbook)
    model.play([f"```json\n{result}```"])
    assert sortie.json("run", "quotes")["outputs"] == [
        "Runbooks/Exports/quotes.json",
        "Runbooks/Exports/quotes.xlsx",
    ]
    assert folder.read("Runbooks/Exports/quotes.json") == result


@needs_browser
def test_getting_started_from_top_to_bottom(sortie, model, folder, tmp_path):
    page = ROOT / "docs" / "getting-started.md"
    sortie.configure(backend="m365")
    meeting = {"subject": "Plans", "start": "2027-03-11T09:00", "end": None, "organizer": "HR"}
    model.play([fenced_json({"meetings": [meeting], "truncated": False})])
    # So that autostart writes its entry here, and `ui` opens no window.
    person = {"HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path), "BROWSER": "true"}
    printed = {}
    try:
        for words in commands_in(page):
            if words == ["deploy"]:
                cron = re.search(r"`(cron: .*?)`", page.read_text("utf-8"))[1]
                file = "Runbooks/meetings.runbook.md"
                folder.write(file, folder.read(file).replace("---\n", f"---\n{cron}\n", 1))
            printed[words[0]] = sortie(*words, env=person).out
    finally:
        sortie("undeploy", code=None)

    assert "Plans" in printed["run"]
    assert "07:00" in printed["schedules"]
    assert len(model.received) == 1
