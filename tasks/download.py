"""The `download` step: a file from SharePoint or OneDrive, through the signed-in browser."""

import tempfile
from pathlib import Path

from ..bridge.backend import Watcher
from ..errors import SignInNeeded
from ..models import StepResult
from ..workspace.downloads import MAX_DOWNLOAD_BYTES, check_content, check_download
from .approval import require_approval
from .change_set import write_undoably
from .script_questions import download_question
from .send_lock import Priority, send_lock_for
from .step import Step


def run_download(step: Step, link: str, to: str = "") -> StepResult:
    run = step.run
    download = check_download(run.project, run.settings, link, to)
    target = run.project.for_writing(download.path)
    if run.trial and target.exists():
        step.note(f"A trial replaces nothing, so it uses {download.path} as it is.")
        return StepResult(path=download.path)
    require_approval(step, download_question(run.project, run.settings, link, to))
    content = _fetch(step, download.url)
    check_content(download.path, content)
    write_undoably(step, target, content)
    step.output(download.path)
    return StepResult(path=download.path)


def _fetch(step: Step, url: str) -> bytes:
    from ..bridge.m365.backend import M365Backend

    run, follower = step.run, _Follower(step)
    browser = M365Backend(run.settings)
    with tempfile.TemporaryDirectory(prefix="sortie-", ignore_cleanup_errors=True) as scratch:
        fetched = Path(scratch, "download")
        try:
            browser.download(url, fetched, follower)
        except SignInNeeded:
            # A browser that has just started may have no session until it has seen the chat page.
            # That page is shared with the sends, which a download otherwise need not wait for.
            priority = Priority.ATTENDED_BATCH if run.attended else Priority.UNATTENDED
            with send_lock_for(run.settings.home).held(step, priority):
                browser.survey(follower)
            browser.download(url, fetched, follower)
        with fetched.open("rb") as file:
            return file.read(min(fetched.stat().st_size, MAX_DOWNLOAD_BYTES + 1))


class _Follower(Watcher):
    def __init__(self, step: Step) -> None:
        self._step = step

    def status(self, message: str) -> None:
        self._step.log(message)

    def cancelled(self) -> bool:
        return self._step.should_stop()
