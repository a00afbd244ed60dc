"""From a name in a project to a run that is fit to start. Nothing here needs the service."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..clock import parse_moment
from ..errors import InvalidFile, InvalidInput, Problem
from ..settings import Settings
from ..tasks.preflight import problems_of
from ..workspace.project import Entry, Project
from .registry import Deployment
from .views import RunView


@dataclass(frozen=True)
class CheckedRun:
    deployment: Deployment
    parameters: dict[str, Any]
    warnings: list[Problem]


def check_run(
    project: Project,
    name: str,
    settings: Settings,
    *,
    inputs: Mapping[str, str] | None = None,
    at: str = "",
    yes: bool = False,
    limit: int | None = None,
    until: str = "",
) -> CheckedRun:
    """Raises InvalidInput for anything that would stop the run."""
    entry, clock = project.find(name), parse_moment(at)
    if limit is not None and limit < 1:
        raise InvalidInput("it must be 1 or more", place="--limit")
    problems = problems_of(project, entry, settings, inputs or {}, clock)
    if any(problem.severity == "error" for problem in problems):
        raise InvalidFile(problems)
    parameters: dict[str, Any] = {
        "inputs": dict(inputs or {}),
        "at": clock.isoformat(timespec="seconds") if at else "",
        "yes": yes,
        "limit": limit or 0,
        "until": until,
    }
    return CheckedRun(deployment_of(project, entry, settings), parameters, problems)


def deployment_of(project: Project, entry: Entry, settings: Settings) -> Deployment:
    return Deployment(entry.kind, entry.name, project.root)


def steps_to_redo(run: RunView, step: str, settings: Settings) -> list[str]:
    """The keys of `step` and of all that depends on it."""
    recorded = [each.id for each in run.steps]
    if step.casefold() not in map(str.casefold, recorded):
        raise InvalidInput(
            f"this run has no step `{step}`",
            place="--from",
            way_out=f"It has: {', '.join(recorded)}.",
        )
    return recorded
