"""Opening and closing the run that the current Prefect flow run stands for."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from prefect.logging import get_run_logger
from prefect.runtime import flow_run

from ..clock import local, parse_moment, to_minute
from ..errors import SortieError
from ..journal import Journal, open_journal
from ..journal.runs import Outcome
from ..journal.tables import RunRecord
from ..settings import load_settings
from ..workspace.project import Project
from ..workspace.retention import apply_retention
from .alerts import alert_ending, alert_no_start
from .artifacts import Publisher
from .change_set import prune_change_sets
from .run import Run, stop_signal


@dataclass(frozen=True)
class RunRequest:
    kind: str
    name: str
    project: str = ""
    at: str = ""
    yes: bool = False
    trial: bool = False
    max_messages: int = 0


def open_run(request: RunRequest) -> Run:
    """Settings and files are read as they are now. The clock stays that of the first start."""
    settings = load_settings()
    journal = open_journal(settings.home)
    folder = Project.open(Path(request.project), settings) if request.project else None
    run_id = _root_run_id()
    record = journal.runs.get(run_id) or _first_start(journal, run_id, request, folder)
    if record.outcome:
        journal.steps.reopen(run_id)
    return Run(
        id=run_id,
        kind=request.kind,
        name=request.name,
        settings=settings,
        journal=journal,
        folder=folder,
        clock=parse_moment(record.clock),
        slot=local(flow_run.scheduled_start_time),
        last_success=parse_moment(record.last_success) if record.last_success else None,
        stop=stop_signal(run_id),
        artifacts=Publisher(enabled=settings.dashboard_shows_contents),
        approve_ordinary=request.yes,
        trial=request.trial,
        max_messages=request.max_messages or None,
    )


def close_run(run: Run, outcome: Outcome, error: str) -> None:
    alert_ending(run, outcome, error)
    run.journal.runs.end(run.id, outcome, error)
    if run.folder and not run.trial:
        with suppress(SortieError, OSError):  # Old records can wait for the next run.
            apply_retention(run.folder, run.settings.retention)
            prune_change_sets(run.settings, run.folder)


def report_no_start(request: RunRequest, error: SortieError) -> None:
    """A run that cannot even be opened, such as one whose project is gone."""
    get_run_logger().error("%s", error)
    with suppress(SortieError):
        alert_no_start(load_settings(), request.name, _root_run_id(), str(error))


def _root_run_id() -> str:
    return str(flow_run.root_flow_run_id or flow_run.id)


def readable_name() -> str:
    """For the UI's lists: what ran, and when it was due."""
    parameters = flow_run.parameters
    subject = " ".join(str(parameters.get("name") or parameters.get("text") or "").split())
    subject = f"{subject[:50]}…" if len(subject) > 50 else subject
    return f"{subject or flow_run.flow_name}, {to_minute(flow_run.scheduled_start_time)}"


def _first_start(
    journal: Journal, run_id: str, request: RunRequest, folder: Project | None
) -> RunRecord:
    project = str(folder.root) if folder else ""
    previous = journal.runs.last_completed(project, request.kind, request.name)
    record = RunRecord(
        id=run_id,
        project=project,
        kind=request.kind,
        name=request.name,
        clock=parse_moment(request.at, "at").isoformat(timespec="seconds"),
        last_success=previous.clock if previous else "",
        trial=request.trial,
        started_at=time.time(),
    )
    journal.runs.add(record)
    return record
