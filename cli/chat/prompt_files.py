"""A project's own prompt files, which the chat offers as slash commands."""

import contextlib
from dataclasses import dataclass

from ...errors import InvalidInput
from ...workspace.header import Document, parse_document
from ...workspace.paths import children, fold, is_file
from ...workspace.project import RUNBOOKS, Project

ARGUMENTS = "$ARGUMENTS"

# Each folder with its files' ending. Where two have a name, the first wins.
_PLACES = {
    "Commands": ".md",
    ".github/prompts": ".prompt.md",
    ".claude/commands": ".md",
    RUNBOOKS: ".prompt.md",
}


@dataclass(frozen=True)
class PromptFile:
    project: Project
    path: str

    def description(self) -> str:
        with contextlib.suppress(InvalidInput):
            document = self._document()
            return (
                document.value("description").strip("\"'") or document.value("title") or self.path
            )
        return self.path

    def request(self, arguments: str) -> str:
        body = self._document().body
        if not body:
            raise InvalidInput("there is no prompt in this file", place=self.path)
        if ARGUMENTS in body:
            return body.replace(ARGUMENTS, arguments)
        return f"{body}\n\n{arguments}".strip()

    def _document(self) -> Document:
        self.project.for_sending(self.path)
        return parse_document(self.project.read_text(self.path), self.path)


def prompt_files(project: Project) -> dict[str, PromptFile]:
    """By command name: the file's, in lower case and with dashes for spaces."""
    found: dict[str, PromptFile] = {}
    for base in ("", *([f"{project.library_prefix}/"] if project.library else [])):
        for folder, ending in _PLACES.items():
            with contextlib.suppress(InvalidInput):
                for file in filter(is_file, children(project.for_sending(base + folder))):
                    name = fold(file.name)
                    if name.endswith(ending) and name[0].isalnum() and name.isprintable():
                        name = "-".join(name.removesuffix(ending).removesuffix(".prompt").split())
                        found.setdefault(name, PromptFile(project, project.relative(file)))
    return found
