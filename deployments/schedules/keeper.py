"""Keeps deployed projects' schedules as their files say, inside the executor."""

from collections.abc import Callable

from ..api import Api, Json
from ..home import ServiceHome


class Keeper:
    def __init__(self, api: Api, home: ServiceHome, ring: Callable[[], None]) -> None:
        self._api, self._home, self._ring = api, home, ring

    def start(self) -> None:
        """No project can be deployed yet, so there is nothing to watch."""

    def stop(self) -> None:
        """There is no thread to end."""

    def admit(self, due: list[Json]) -> list[Json]:
        return due
