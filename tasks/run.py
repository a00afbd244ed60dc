"""What all steps of one run share."""

import threading
from dataclasses import dataclass, field
from datetime import datetime
from weakref import WeakValueDictionary

from ..errors import SortieError
from ..journal import Journal
from ..settings import Settings
from ..workspace.project import Project
from .artifacts import Publisher

_stop_signals = WeakValueDictionary[str, threading.Event]()


def stop_signal(run_id: str) -> threading.Event:
    """Set by the executor when the run is cancelled. It lives as long as someone holds it."""
    return _stop_signals.setdefault(run_id, threading.Event())


@dataclass
class Run:
    id: str
    kind: str
    name: str
    settings: Settings
    journal: Journal
    folder: Project | None
    """None for a question that belongs to no project."""
    clock: datetime
    """The run's one time, in the local zone. It does not move across a pause."""
    slot: datetime
    """When the run was due."""
    last_success: datetime | None
    """The clock of this file's last completed run."""
    stop: threading.Event
    attended: bool = False
    """A person started it and is waiting."""
    approve_ordinary: bool = False
    """`--yes`: ordinary scripts and downloads need no approval in this run."""
    trial: bool = False
    """`--limit` or `--until`: no output may be replaced."""
    max_messages: int | None = None
    """After each this many messages, the run asks for approval to go on."""
    artifacts: Publisher = field(default_factory=Publisher)

    @property
    def project(self) -> Project:
        if self.folder is None:
            raise SortieError("This run belongs to no project.", way_out="Name a project folder.")
        return self.folder

    @property
    def project_key(self) -> str:
        """The project's name in the journal."""
        return str(self.folder.root) if self.folder else ""
