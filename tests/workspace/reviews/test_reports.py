import json
import random
from datetime import datetime

import jsonschema
import pytest
from markdown_it import MarkdownIt

from sortie.errors import InvalidInput
from sortie.workspace.code.source import Source
from sortie.workspace.reviews import records
from sortie.workspace.reviews.batches import Part, pack, parts_of
from sortie.workspace.reviews.markdown import as_markdown
from sortie.workspace.reviews.report import Finding, Gap, Report, numbered
from sortie.workspace.reviews.sarif import as_sarif
from support.folders import make_project, put
from support.reviews import check_sarif

MARKUP = "# <img src=x> [a](http://b.example) {0}\n````\n## High"
BUG = Finding(file="my app/é.py", line=3, severity="high", title="A", quote="x", status="verified")


def report_of(*findings, **more):
    created = "2027-03-11T14:00:00"
    return Report(id="review-20270311-140000", created=created, findings=numbered(findings), **more)


def changed(**values):
    return BUG.model_copy(update=values)


def test_every_line_is_packed_once_and_within_the_budget():
    chance = random.Random(1)
    texts = {
        f"{n}.py": "\n".join("x" * chance.randint(1, 90) for _ in range(chance.randint(1, 60)))
        for n in range(80)
    }
    parts = [
        part for path, text in texts.items() for part in parts_of(Source(path, text, ""), 1500)
    ]
    batches = pack(parts, 1500)
    assert all(len("\n\n".join(part.shown for part in batch)) <= 1500 for batch in batches)
    packed = sorted((part for batch in batches for part in batch), key=lambda part: part.first)
    for path, text in texts.items():
        assert "\n".join(part.code for part in packed if part.path == path) == text


def test_files_are_reordered_where_that_saves_a_message():
    parts = [Part(f"{n}.py", 1, 1, "x" * size) for n, size in enumerate([600, 600, 300, 300])]
    assert len(pack(parts, 1000)) == 2


def test_findings_are_ordered_and_counted_once():
    found = numbered(
        [changed(status="unverified", line=1), changed(severity="low", line=2), BUG, BUG]
    )
    assert [(each.id, each.line) for each in found] == [("f1", 3), ("f2", 2), ("f3", 1)]


def test_only_verified_findings_and_gaps_fail_a_review():
    assert not report_of(
        changed(status="unverified"), changed(severity="medium", line=9)
    ).why_it_fails("high")
    assert "f1" in report_of(BUG).why_it_fails("medium")
    assert report_of(not_reviewed=[Gap(what="a.py", reason="no answer")]).why_it_fails("high")


def test_what_a_model_wrote_stays_text_in_the_markdown():
    fields = dict.fromkeys(["title", "detail", "quote", "suggestion", "category"], MARKUP)
    html = MarkdownIt().render(as_markdown(report_of(changed(**fields), overall=MARKUP)))
    assert [html.count(tag) for tag in ("<h1>", "<h2>", "<img", "<a ")] == [1, 2, 0, 0]


def test_sarif_meets_its_schema_and_tells_of_gaps():
    findings = [BUG, Finding(title=MARKUP, status="general"), changed(status="unverified", line=8)]
    log = as_sarif(report_of(*findings, not_reviewed=[Gap(what="a.py", reason="no answer")]))
    check_sarif(log)
    (run,) = log["runs"]
    assert len(run["results"]) == 2
    assert not run["invocations"][0]["executionSuccessful"]
    location = run["results"][0]["locations"][0]["physicalLocation"]
    assert location["artifactLocation"]["uri"] == "my%20app/%C3%A9.py"
    location["region"]["startLine"] = 0
    with pytest.raises(jsonschema.ValidationError):
        check_sarif(log)


def test_an_ignored_finding_stays_so_when_it_moves_but_not_when_it_gets_worse(tmp_path):
    project = make_project(tmp_path)
    records.ignore(project, [changed(severity="medium")])
    moved = changed(severity="low", line=70, title="In other words", quote="  x")
    assert records.without_ignored([moved, BUG], records.ignored(project)) == [BUG]


def test_the_latest_report_may_be_streamhubs_or_broken(tmp_path):
    project = make_project(tmp_path)
    records.save_report(project, report_of(BUG))
    assert records.latest_report(project) == report_of(BUG)
    assert records.free_id(project, datetime(2027, 3, 11, 14)) == "review-20270311-140001"
    theirs = {"id": "x", "created": "", "findings": [{"id": "f1", "title": "Old", "ignored": True}]}
    path = ".streamhub/Reviews/review-20270311-1401.json"
    put(project.root, {path: "\ufeff" + json.dumps(theirs)})
    assert records.chosen_findings(records.latest_report(project), ["F1,"])[0].title == "Old"
    for broken in ("", "[]", "[" * 9999):
        put(project.root, {path: broken})
        with pytest.raises(InvalidInput, match="1401"):
            records.latest_report(project)
