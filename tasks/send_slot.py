"""Prefect's one-slot concurrency limit. Only the holder of the file lock touches it."""

from contextlib import suppress
from functools import cached_property
from uuid import UUID

import httpx
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate

from ..errors import RetryLater
from ..settings import Settings

SLOT_NAME = "copilot-send"
LONGEST_LEASE_SEC = 86_400


class SendSlot:
    def __init__(self) -> None:
        self._lease: UUID | None = None

    @cached_property
    def _client(self) -> SyncPrefectClient:
        # With settings of its own, this is not the client that closes with the current run.
        return get_client({"timeout": 30}, sync_client=True)

    def take(self, settings: Settings) -> None:
        # The lease is not renewed, so it must outlast a plan and two go-aheads of an agent.
        seconds = min(3 * settings.agent_timeout_sec + 600, LONGEST_LEASE_SEC)
        try:
            self._lease = self._try_lease(seconds)
            if self._lease is None:
                # Missing, switched off, or left occupied by a holder that died.
                self._client.upsert_global_concurrency_limit_by_name(SLOT_NAME, 1)
                reset = GlobalConcurrencyLimitUpdate(active_slots=0, active=True)
                self._client.update_global_concurrency_limit(SLOT_NAME, reset)
                self._lease = self._try_lease(seconds)
        except httpx.HTTPError as error:
            raise RetryLater(f"The Prefect server did not answer ({error!r}).") from error
        if self._lease is None:
            raise RetryLater(f"The concurrency limit {SLOT_NAME} is taken by something else.")

    def give_back(self) -> None:
        lease, self._lease = self._lease, None
        # A slot that cannot be given back is reset by the next holder.
        with suppress(httpx.HTTPError):
            if lease is not None:
                self._client.release_concurrency_slots_with_lease(lease)

    def _try_lease(self, seconds: float) -> UUID | None:
        try:
            granted = self._client.increment_concurrency_slots_with_lease(
                [SLOT_NAME], 1, "concurrency", seconds
            ).json()
        except httpx.HTTPStatusError as error:
            if error.response.status_code in (httpx.codes.LOCKED, httpx.codes.UNPROCESSABLE_ENTITY):
                return None
            raise
        return UUID(granted["lease_id"]) if granted["limits"] else None
