"""Opens a backend by name. Each one's libraries load only when it is chosen."""

from importlib.util import find_spec

from ..errors import BackendUnavailable
from ..models import BackendName
from ..settings import Settings
from .backend import Backend


def open_backend(name: BackendName, settings: Settings) -> Backend:
    """Nothing is started or reached until the first send."""
    match name:
        case "m365":
            from .m365.backend import M365Backend

            return M365Backend(settings)
        case "openai":
            from .openai import OpenAIBackend

            return OpenAIBackend(settings)
        case "msgraph":
            _require_extra(name, "msal", "msal_extensions")
            from .msgraph import MsGraphBackend

            return MsGraphBackend(settings)
        case "github":
            _require_extra(name, "copilot")
            from .github import GitHubBackend

            return GitHubBackend(settings)


def _require_extra(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise BackendUnavailable(
            f"The {extra} backend is not installed.",
            way_out=f"Reinstall Sortie with the {extra} extra: in its folder, run "
            f'`uv tool install --reinstall ".[{extra}]"` or `pip install ".[{extra}]"`. '
            "Then run `sortie down`, so that the service starts afresh.",
        )
