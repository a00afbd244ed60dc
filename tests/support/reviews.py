"""A scripted reviewer, and the check of a SARIF file."""

import json
import re
from pathlib import Path

import jsonschema

from support.command import fenced_json

SCHEMA = Path(__file__).with_name("sarif") / "sarif-2.1.0-rtm.5.json"


def check_sarif(log):
    schema = json.loads(SCHEMA.read_text(encoding="utf-8-sig"))
    jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())


def files_in(prompt):
    return re.findall(r"(?m)^=== FILE (.+) \(lines", prompt)


def reviewer(received):
    """Reports each line with `eval(`, always at a wrong line number."""
    if "look across the groups" in received.text:
        remark = {"title": "No tests", "severity": "low", "category": "tests"}
        return fenced_json({"findings": [remark], "summary": "A small tool."})
    findings, file = [], ""
    for line in received.text.split("\n"):
        file = next(iter(files_in(line)), file)
        if "eval(" in line:
            finding = {"file": file, "line": 999, "severity": "critical", "category": "security"}
            findings.append({**finding, "title": "Runs its input", "quote": line})
    return fenced_json({"findings": findings, "summary": f"About {files_in(received.text)}."})
