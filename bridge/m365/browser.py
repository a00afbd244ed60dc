"""Finds, starts and ends the browser that holds Sortie's own profile."""

import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from ...detached import start_detached
from ...errors import BackendUnavailable
from ...settings import Settings
from .clock import Stopwatch
from .tuning import Tuning

if TYPE_CHECKING:
    from .devtools import DevTools

_COMMANDS = (
    "msedge",
    "microsoft-edge",
    "microsoft-edge-stable",
    "chrome",
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
)
_WINDOWS_PROGRAMS = (
    "Microsoft/Edge/Application/msedge.exe",
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
)
_MAC_PROGRAMS = ("Microsoft Edge", "Google Chrome", "Chromium")
_FLAGS = (
    "--remote-debugging-port=0",
    "--no-first-run",
    "--no-default-browser-check",
    "--hide-crash-restore-bubble",
    # A hidden tab would otherwise stall in the middle of a reply.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
)
_EXIT_WAIT = 5.0


def find_browser(settings: Settings) -> Path | None:
    """The configured program, else Edge, Chrome or Chromium. None when it is not there."""
    configured = settings.m365.browser
    candidates = [os.path.expandvars(Path(configured).expanduser())] if configured else _usual()
    return next((Path(found) for found in map(shutil.which, candidates) if found), None)


def _usual() -> list[str]:
    installed: list[Path] = []
    if sys.platform == "win32":
        roots = [os.environ.get(n) for n in ("PROGRAMFILES(X86)", "PROGRAMFILES", "LOCALAPPDATA")]
        installed = [Path(root, tail) for tail in _WINDOWS_PROGRAMS for root in roots if root]
    elif sys.platform == "darwin":
        installed = [
            root / f"{name}.app/Contents/MacOS/{name}"
            for name in _MAC_PROGRAMS
            for root in (Path("/Applications"), Path.home() / "Applications")
        ]
    return [*map(str, installed), *_COMMANDS]


def browser_folder(settings: Settings) -> Path:
    return settings.home.resolve() / "browser"


def profile_folder(settings: Settings) -> Path:
    return browser_folder(settings) / "profile"


def can_show_window() -> bool:
    displays = (os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))
    return sys.platform in ("win32", "darwin") or any(displays)


def connect_browser(settings: Settings, timeout: float) -> "DevTools | None":
    """A connection to the profile's browser, if that is running."""
    from .devtools import BrowserLost, DevTools

    try:
        port, path = _port_file(settings).read_text(encoding="ascii").split()
        # The path is new at each start, so a stale file cannot lead to another browser.
        return DevTools(f"ws://127.0.0.1:{int(port)}/{path.lstrip('/')}", timeout)
    except (OSError, ValueError, BrowserLost):
        return None


def open_browser(settings: Settings, *, headless: bool) -> "DevTools":
    """Connect to the profile's browser, starting it if need be. It outlives this process."""
    from filelock import FileLock

    seconds = Tuning(settings).seconds
    try:
        # Without the folder, the browser may fall back to the person's own profile.
        profile_folder(settings).mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(browser_folder(settings) / "launch.lock"):
            if devtools := connect_browser(settings, seconds["command"]):
                return devtools
            # A browser that holds the profile but does not answer would swallow the launch.
            _end_processes(settings, patience=0)
            _port_file(settings).unlink(missing_ok=True)
            return _await_port(settings, _launch(settings, headless), seconds)
    except OSError as error:
        raise BackendUnavailable(
            f"The browser could not be started: {error}",
            way_out="Check the setting m365.browser, and that Sortie's home can be written.",
        ) from error


def close_browser(settings: Settings) -> None:
    """End the profile's browser, and no other. The sign-in stays in the profile."""
    if not profile_folder(settings).exists():
        return
    from .devtools import BrowserLost

    devtools = connect_browser(settings, _EXIT_WAIT)
    if devtools:
        with devtools, suppress(BrowserLost):
            devtools.call("Browser.close")
    _end_processes(settings, patience=_EXIT_WAIT if devtools else 0)
    with suppress(OSError):
        _port_file(settings).unlink()


def browser_processes(settings: Settings) -> list[psutil.Process]:
    """The processes that were started on Sortie's profile."""
    flag = f" {_profile_flag(settings)} "
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        # Joined, because on Linux the browser rewrites its arguments into one string.
        if flag + "--" in " ".join(process.info["cmdline"] or ())
    ]


def _port_file(settings: Settings) -> Path:
    return profile_folder(settings) / "DevToolsActivePort"


def _profile_flag(settings: Settings) -> str:
    return f"--user-data-dir={profile_folder(settings)}"


def _launch(settings: Settings, headless: bool) -> subprocess.Popen[bytes]:
    program = find_browser(settings)
    if program is None:
        named = settings.m365.browser
        raise BackendUnavailable(
            f"The browser {named} was not found." if named else "No browser was found.",
            way_out="Install Edge, Chrome or Chromium, or set m365.browser to its program.",
        )
    command = [str(program), _profile_flag(settings), *_FLAGS]
    if headless:
        command += ["--headless=new", "--window-size=1280,900"]
    if sys.platform != "win32" and os.geteuid() == 0:
        command.append("--no-sandbox")  # The browser refuses to run as root otherwise.
    command += [*settings.m365.browser_args, "about:blank"]
    # No log: what the browser prints can hold the page's access token.
    return start_detached(command, browser_folder(settings), log=None)


def _await_port(
    settings: Settings, launcher: subprocess.Popen[bytes], seconds: dict[str, float]
) -> "DevTools":
    threading.Thread(target=launcher.wait, daemon=True).start()
    waited = Stopwatch()
    cause = f"The browser did not open its debugging port within {seconds['launch']:g} seconds."
    while waited.elapsed < seconds["launch"]:
        if devtools := connect_browser(settings, seconds["command"]):
            return devtools
        # A launcher that exits with 0 has handed over to a child, which is normal.
        if launcher.returncode and not browser_processes(settings):
            cause = f"The browser ended with code {launcher.returncode} as it started."
            break
        time.sleep(0.05)
    _end_processes(settings, patience=0)
    way_out = (
        "If your organisation has switched off the browser policy RemoteDebuggingAllowed "
        "(see edge://policy), ask IT to allow it, or choose another backend."
    )
    if not can_show_window() and not settings.m365.headless:
        way_out = f"There is no display here: set m365.headless to true. {way_out}"
    raise BackendUnavailable(cause, way_out=way_out)


def _end_processes(settings: Settings, *, patience: float) -> None:
    for end, wait in ((psutil.Process.terminate, patience), (psutil.Process.kill, _EXIT_WAIT)):
        waited = Stopwatch()
        while (left := browser_processes(settings)) and waited.elapsed < wait:
            time.sleep(0.05)
        for process in left:
            with suppress(psutil.Error):
                end(process)
