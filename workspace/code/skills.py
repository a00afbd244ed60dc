"""Skills: folders with a SKILL.md. A model is told their names, and reads the one it needs."""

import re
from dataclasses import dataclass

from ...errors import InvalidInput
from ..paths import children, fold
from ..project import Project
from .notes import readable
from .source import Source

MAX_DESCRIPTION_CHARS = 1024
_MAX_NAME_CHARS = 64
_FOLDERS = ("Skills", ".agents/skills", ".github/skills", ".claude/skills")
_HEADER = re.compile(r"\s*+---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
# Not read as YAML, since a description often holds a colon that YAML would refuse.
_FIELD = re.compile(r"^(name|description):[ \t]*+(?:[>|][+-]?$)?(.*(?:\n+[ \t].*)*)", re.M | re.I)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    path: str
    """To load the skill, read this."""


def list_skills(project: Project) -> list[Skill]:
    """By name. A skill of the project hides one of the same name in the library."""
    library = [f"{project.library_prefix}/Skills"] if project.library else []
    skills: dict[str, Skill] = {}
    for folder in (*_FOLDERS, *library):
        try:
            found = children(project.for_sending(folder))
        except InvalidInput:
            continue
        for source in readable(project, (f"{folder}/{each.name}/SKILL.md" for each in found)):
            skill = _skill(source)
            skills.setdefault(fold(skill.name), skill)
    return [skills[name] for name in sorted(skills)]


def _skill(source: Source) -> Skill:
    header = _HEADER.match(source.text)
    fields = {
        key.lower(): " ".join(value.split()).strip("\"'")
        for key, value in _FIELD.findall(header[1] if header else "")
    }
    body = source.text[header.end() if header else 0 :]
    first_line = body.strip().partition("\n")[0].lstrip("# ")
    return Skill(
        (fields.get("name") or source.path.split("/")[-2])[:_MAX_NAME_CHARS],
        (fields.get("description") or first_line)[:MAX_DESCRIPTION_CHARS],
        source.path,
    )
