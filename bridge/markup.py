"""The citation markers and entity tags that Microsoft 365 Copilot writes into its text."""

import re

CITATION = "\ue200[^\ue200\ue201\n]{0,500}\ue201"
ENTITY_NAMES = "Person|File|Event"

_CITATION = re.compile(rf"{CITATION}|\ue200[\w\ue202]{{0,500}}\Z")
_ENTITY = re.compile(rf"<({ENTITY_NAMES})>([^<\n]*)</\1>")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})\s*(\S*)")
# Data quotes people and files, tags and all. In any other language the tags are the model's code.
_DATA_LANGUAGES = {
    *("", "json", "jsonc", "csv", "tsv", "yaml", "yml", "markdown", "md", "text", "plaintext"),
    *("txt", "docx", "xlsx"),
}
# The coding agent's blocks are labelled `text`, and their first line names their file.
_HOLDS_A_FILE = re.compile(r"(?i)\s*+(?:action:?\s++)?(?:write|edit)[:\s].{0,500}\.(\w++)")


def without_markup(text: str) -> str:
    lines = _CITATION.sub("", text).split("\n")
    fence, in_code, is_first = "", False, False
    for number, line in enumerate(lines):
        if is_first and line.strip():
            is_first = False
            if file := _HOLDS_A_FILE.match(line):
                in_code = file[1].lower() not in _DATA_LANGUAGES
        if found := _FENCE.match(line):
            if not fence:
                fence, in_code = found[1], found[2].lower() not in _DATA_LANGUAGES
                is_first = not in_code
            elif found[1].startswith(fence) and not found[2]:
                fence, in_code = "", False
        if not in_code:
            lines[number] = _ENTITY.sub(r"\2", line)
    return "\n".join(lines)
