"""Bringing a deployed project up to date with its files, from inside the service."""

from ...errors import InvalidInput
from ...settings import load_settings
from ...workspace.project import Project
from ..api import Api
from ..home import ServiceHome
from .applying import Applier
from .ledger import Deployed
from .notices import Notices
from .ownership import other_owner, was_released
from .plans import read_plans

_MOST_PROBLEMS = 10


def refresh(
    api: Api, home: ServiceHome, deployed: Deployed, *, everything: bool = False
) -> Project | None:
    """Apply what is valid, and tell of what is not. None if the project cannot be read."""
    applier, name, project = Applier(api, home), deployed.root.name, None
    title = f"{name} keeps its last good schedules"
    try:
        settings = load_settings()
        project = Project.open(deployed.root, settings)
        if owner := other_owner(project, home.tag):
            applier.withdraw_all(deployed)
            title = f"the schedules of {name} moved to {owner}"
            problems = [f"Its schedules run on {owner} now. `sortie undeploy` forgets it here."]
        elif was_released(project):
            applier.withdraw_all(deployed)
            title = f"{name} was undeployed on another computer"
            problems = ["It was undeployed on another computer. `sortie deploy` runs it here."]
        else:
            reading = read_plans(project, settings, deployed.scheduled)
            applier.apply(deployed, reading, everything=everything)
            errors = list(dict.fromkeys(reading.errors))[:_MOST_PROBLEMS]
            problems = [f"{error} (The last good schedule stays.)" for error in errors]
    except InvalidInput as error:
        problems = [str(error)]
    except OSError as error:
        problems = [f"{error.filename} cannot be read ({error.strerror})."]
    if set(problems) - set(deployed.problems):
        Notices(home).tell(title, "`sortie status` says why.", contents="\n".join(problems))
    deployed.problems = problems
    return project
