"""Which files a review covers."""

import json
import re
from collections.abc import Collection, Sequence

from ...errors import InvalidInput
from ..code.listing import Listing, survey
from ..paths import fold, is_file, is_folder
from ..project import Project

MAX_FILE_BYTES = 300_000

_SUFFIXES = (
    "ps1 psm1 psd1 py pyw js mjs cjs jsx ts mts cts tsx vue svelte htm html css scss less json cs "
    "java kt go rs rb php sh bash cmd bat sql yml yaml toml ini xml c cpp h hpp swift dart lua r"
)
_LEFT_OUT_FOLDERS = (
    "source reviews evidence exports fetch runbooks history logs dist build out target bin obj "
    "coverage vendor .next .vscode"
)
_CODE = re.compile(rf"\.(?:{_SUFFIXES.replace(' ', '|')})$")
_LEFT_OUT = frozenset(_LEFT_OUT_FOLDERS.split())
_GENERATED = re.compile(r"(?:\.min\.(?:js|css)|[.-]lock\.(?:json|ya?ml)|shrinkwrap\.json)$")
_DATA_WRAPPER = re.compile(
    r"(?>(?:\s*+//.*+)*)\s*+(?:export default|(?:(?:export )?(?:var|let|const) )?[\w.$]++ ?=)"
    r"\s*+(?=[\[{])"
)


def files_to_review(
    project: Project, paths: Sequence[str] = (), changed: Collection[str] | None = None
) -> Listing:
    """The code at or below `paths`, or in the whole project. Raises InvalidInput.

    What is named is reviewed even if its ending or its folder would leave it out.
    """
    everything = survey(project)
    named = {_named(project, written): written for written in paths} or {"": ""}
    used: set[str] = set()

    def is_wanted(path: str) -> bool:
        names = path.split("/")
        starts = [depth for depth in range(len(names) + 1) if "/".join(names[:depth]) in named]
        used.update("/".join(names[:depth]) for depth in starts)
        if not starts or (changed is not None and path not in changed):
            return False
        return starts[-1] == len(names) or _is_code(names[starts[-1] :])

    files = list(filter(is_wanted, everything.files))
    unreadable = {path: why for path, why in everything.unreadable.items() if is_wanted(path)}
    for path, written in named.items():
        if path and path not in used:
            raise InvalidInput(
                "nothing here can be reviewed",
                place=written,
                way_out="A review leaves out the shared library, and what .gitignore lists.",
            )
    return Listing(files, unreadable)


def only_wraps_data(path: str, text: str) -> bool:
    """A script such as `window.DATA = {…};`, which holds JSON and no code."""
    start = _DATA_WRAPPER.match(text) if path.lower().endswith((".js", ".mjs", ".cjs")) else None
    if start is None:
        return False
    try:
        json.loads(text[start.end() :].rstrip().removesuffix(";"))
    except (ValueError, RecursionError):
        return False
    return True


def _named(project: Project, written: str) -> str:
    path = project.for_sending(written)
    if not (is_file(path) or is_folder(path)):
        raise InvalidInput(
            "there is no such file or folder",
            place=written,
            way_out="Write its path from the project's folder down.",
        )
    return "" if path == project.root else project.relative(path)


def _is_code(names: list[str]) -> bool:
    """An empty last name stands for a folder's unknown contents."""
    *folders, name = map(fold, names)
    if _LEFT_OUT.intersection(folders):
        return False
    return not name or bool(_CODE.search(name) and not _GENERATED.search(name))
