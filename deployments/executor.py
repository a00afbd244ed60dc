"""The warm executor: claims this home's due runs and carries each out in a thread."""

import logging
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from prefect import Flow
from prefect.client.schemas import FlowRun
from prefect.exceptions import Abort, Pause

from ..flows import all_flows
from ..journal import open_journal
from ..tasks.prefect_internals import flush_records, run_claimed_flow
from ..tasks.presence import is_followed
from ..tasks.run import stop_signal, winding_down
from .api import Api, Json, Unreachable
from .environment import setting_overrides
from .home import LOOPBACK, ServiceHome, origin, own_card
from .recovery import settle_orphan
from .registry import kind_of

log = logging.getLogger(__name__)

# Commands ring the doorbell. Only what comes from the UI or from a schedule waits for a round.
IDLE_ROUND_SEC = 2
BUSY_ROUND_SEC = 0.5
# More would only queue for the send lock. A run that a person follows is always let in.
MOST_UNATTENDED_RUNS = 16


@dataclass(frozen=True)
class _Active:
    thread: threading.Thread
    stop: threading.Event


class Executor:
    def __init__(self, home: ServiceHome, port: int) -> None:
        self._home = home
        self._port = port
        self._api = Api(f"{origin(port)}/api", home.credentials)
        self._journal = open_journal(home.home)
        self._flows = all_flows()
        self._active: dict[str, _Active] = {}
        self._doorbell = socket.socket(type=socket.SOCK_DGRAM)
        self._doorbell.bind((LOOPBACK, 0))
        self._runs_are_queued = False

    def run(self) -> None:
        while not self._api.is_ready():
            if self._should_stop():
                return
            time.sleep(0.1)
        port, overrides = self._doorbell.getsockname()[1], setting_overrides()
        card = replace(own_card(), port=port, api_url=self._api.url, overrides=overrides)
        self._home.announce("executor", card)
        while not self._should_stop():
            try:
                self._round()
            except Unreachable as error:
                log.warning("%s", error.cause)
            except Exception:
                log.exception("A round of the executor failed.")
            self._wait_for_doorbell(BUSY_ROUND_SEC if self._active else IDLE_ROUND_SEC)
        winding_down.set()
        for active in self._active.values():
            active.thread.join()
        flush_records()

    def _should_stop(self) -> bool:
        server = self._home.last_card("server")
        return self._home.told_to_stop() or (server is not None and server.port != self._port)

    def _round(self) -> None:
        # Before asking, so that a run which ends meanwhile is not taken for an orphan.
        self._active = {id_: run for id_, run in self._active.items() if run.thread.is_alive()}
        self._runs_are_queued = False
        for run in self._unsettled_runs():
            state, active = run["state_type"], self._active.get(run["id"])
            if active is None and state != "SCHEDULED":
                settle_orphan(self._api, self._journal, run)
                self._ring()
            elif active is None:
                self._start_if_room(run)
            elif state == "CANCELLING":
                active.stop.set()

    def _unsettled_runs(self) -> list[Json]:
        def matching(states: list[str], **criteria: Json) -> list[Json]:
            mine = {"tags": {"all_": [self._home.tag]}, "state": {"type": {"any_": states}}}
            query = {"flow_runs": {**mine, **criteria}, "sort": "EXPECTED_START_TIME_ASC"}
            return list(self._api.find("flow_runs", query))

        due = {"before_": datetime.now(UTC).isoformat()}
        return [
            *matching(["SCHEDULED"], next_scheduled_start_time=due),
            *matching(["PENDING", "RUNNING", "CANCELLING", "CRASHED"]),
        ]

    def _start_if_room(self, run: Json) -> None:
        crowded = len(self._active) >= MOST_UNATTENDED_RUNS
        if crowded and not is_followed(self._home.home, run["id"]):
            self._runs_are_queued = True
        elif self._api.set_state(run["id"], "PENDING", "Pending"):
            flow = self._flows[kind_of(run)]
            thread = threading.Thread(target=self._carry_out, args=(flow, run["id"]), daemon=True)
            self._active[run["id"]] = _Active(thread, stop_signal(run["id"]))
            thread.start()

    def _carry_out(self, flow: Flow[..., Any], run_id: str) -> None:
        try:
            run_claimed_flow(flow, FlowRun.model_validate(self._api.get(f"/flow_runs/{run_id}")))
        except (Pause, Abort):
            pass  # Parked or cancelled. The next round settles whatever is left.
        except Exception:
            log.exception("Run %s was interrupted.", run_id)
        if self._runs_are_queued:
            self._ring()

    def _ring(self) -> None:
        self._doorbell.sendto(b"", self._doorbell.getsockname())

    def _wait_for_doorbell(self, seconds: float) -> None:
        self._doorbell.settimeout(seconds)
        with suppress(OSError):
            while True:
                self._doorbell.recv(1)
                self._doorbell.settimeout(0)
