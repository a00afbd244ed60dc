"""Tells the person, through Apprise.

Each address is served by a process of its own. That bounds its time, gives it the right proxy,
and keeps Apprise's log, which can quote an address and its secrets, out of ours.
"""

import json
import os
import sys
from dataclasses import dataclass, field
from typing import Any, cast
from urllib.parse import urlsplit

from ..errors import SortieError
from ..network import proxy_for
from ..settings import Settings
from .processes import run_process

MAX_TITLE_CHARS = 250
MAX_BODY_CHARS = 4000
_TIMEOUT_SEC = 60
_MESSAGE = "SORTIE_NOTIFICATION"
_NOT_UNDERSTOOD = 3
_DESKTOPS = {"win32": "windows://", "darwin": "macosx://"}


@dataclass
class Delivery:
    told: int = 0
    failures: list[str] = field(default_factory=list[str])
    """One for each configured address that failed. None quotes the address."""


def send_notification(settings: Settings, title: str, body: str) -> Delivery:
    """Never raises. Without `notify.urls` it tries the desktop, whose absence is no failure."""
    delivery = Delivery()
    configured = [url.get_secret_value() for url in settings.notify.urls]
    for number, url in enumerate(configured or _desktop(), 1):
        fault = _send(settings, url, title[:MAX_TITLE_CHARS], body[:MAX_BODY_CHARS])
        if not fault:
            delivery.told += 1
        elif configured:
            delivery.failures.append(f"Address {number} of notify.urls {fault}.")
    return delivery


def _desktop() -> list[str]:
    if "PYTEST_CURRENT_TEST" in os.environ:
        return []
    if sys.platform in _DESKTOPS:
        return [_DESKTOPS[sys.platform]]
    return ["dbus://"] if os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"} else []


def _send(settings: Settings, url: str, title: str, body: str) -> str:
    try:
        ending = run_process(
            [sys.executable, "-P", "-m", __name__],
            folder=settings.home,
            home=settings.home,
            timeout=_TIMEOUT_SEC,
            variables={_MESSAGE: json.dumps([url, title, body]), **_proxy_variables(url)},
        )
    except (SortieError, OSError) as error:
        return f"was not tried: {error}"
    if ending.code == _NOT_UNDERSTOOD:
        return "is not an address that Apprise can use here"
    return "could not be reached, or refused the message" if ending.code else ""


def _proxy_variables(url: str) -> dict[str, str]:
    try:
        proxy = proxy_for(f"https://{urlsplit(url).netloc}")
    except ValueError:
        return {}
    return {"http_proxy": proxy, "https_proxy": proxy} if proxy else {"no_proxy": "*"}


def _deliver(url: str, title: str, body: str) -> int:
    import truststore

    truststore.inject_into_ssl()  # Before Apprise's HTTP library is loaded.
    import apprise

    sender = cast("Any", apprise.Apprise())  # Its own annotations are incomplete.
    if not sender.add(url):
        return _NOT_UNDERSTOOD
    return 0 if sender.notify(body or title, title, body_format="text") else 1


if __name__ == "__main__":
    sys.exit(_deliver(*json.loads(os.environ[_MESSAGE])))
