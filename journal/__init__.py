"""What was sent, answered, finished and approved: the truth that every replay reads."""

from functools import cache
from pathlib import Path

from .accounts import Accounts
from .approvals import Approvals
from .database import open_database
from .kept import Kept
from .pruning import Pruning
from .runs import Events, Runs
from .sends import Sends
from .steps import Steps


class Journal:
    def __init__(self, file: Path) -> None:
        self.engine = open_database(file)
        self.runs = Runs(self.engine)
        self.events = Events(self.engine)
        self.steps = Steps(self.engine)
        self.sends = Sends(self.engine)
        self.accounts = Accounts(self.engine)
        self.approvals = Approvals(self.engine)
        self.kept = Kept(self.engine)
        self.pruning = Pruning(self.engine)


@cache
def open_journal(home: Path) -> Journal:
    """The home's journal, shared by all threads of the process."""
    return Journal(home / "journal.db")
