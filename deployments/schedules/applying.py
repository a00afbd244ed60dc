"""Making the server's deployments and schedules what the plans say. A pause is never lifted."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from ...journal import open_journal
from ..api import Api, Json, NotFound
from ..home import ServiceHome
from ..registry import register
from .ledger import Applied, Deployed, Plan
from .plans import Reading, first_owed
from .runs import in_states, is_timed, is_unstarted, runs_of, slot_of
from .timing import SLUG_PREFIX, slots_after
from .watching import Inbox


class Applier:
    def __init__(self, api: Api, home: ServiceHome) -> None:
        self._api = api
        self._home = home
        self._kept = open_journal(home.home).kept

    def apply(self, project: Deployed, reading: Reading, *, everything: bool = False) -> None:
        """Only what changed, unless `everything` is to be compared with the server."""
        plans = reading.over(project.plans)
        for key in project.applied.keys() - plans.keys():
            self._withdraw(project.applied[key])
            del project.applied[key]
        for key, plan in plans.items():
            old = project.applied.get(key)
            if everything or old is None or old.plan != plan:
                project.applied[key] = self._put(plan, old, first_owed(reading, plan))

    def withdraw_all(self, project: Deployed) -> None:
        self.apply(project, Reading())

    def _put(self, plan: Plan, old: Applied | None, owed: datetime | None) -> Applied:
        deployment = register(self._api, self._home.tag, plan.deployment)
        # Removing one schedule makes Prefect delete the waiting runs of the others too.
        shrinks = own_schedules(deployment).keys() - {timing.slug for timing in plan.timings}
        waiting = runs_of(self._api, deployment["id"], in_states("SCHEDULED")) if shrinks else []
        self._set_schedules(deployment, plan)
        applied = Applied(plan, deployment["id"])
        Inbox(self._api, self._home, applied).begin()
        now, before = datetime.now(UTC), old.plan.timings if old else ()
        starts = [
            next(slots_after(plan.timings, now), None),
            *(timing.once for timing in plan.timings if timing not in before),
            *(slot_of(run) for run in waiting if is_timed(run) and is_unstarted(run)),
            old.due if old and before else owed,
        ]
        applied.due = min(filter(None, starts), default=None) if plan.timings else None
        return applied

    def _withdraw(self, applied: Applied) -> None:
        """The deployment stays, since its runs belong to it."""
        plan = replace(applied.plan, timings=(), watch=())
        with suppress(NotFound):
            self._set_schedules(self._api.get(f"/deployments/{applied.deployment_id}"), plan)
        Inbox(self._api, self._home, replace(applied, plan=plan)).begin()

    def _set_schedules(self, deployment: Json, plan: Plan) -> None:
        path, there = f"/deployments/{deployment['id']}/schedules", own_schedules(deployment)
        if not (there or plan.timings):
            return
        paused, changed = self._paused_sources(deployment["id"], there), False
        for timing in plan.timings:
            schedule, wanted = there.pop(timing.slug, None), {"schedule": timing.definition}
            if schedule is None:
                fields = {"slug": timing.slug, "active": timing.source not in paused}
                self._api.post(path, [{**wanted, **fields, "parameters": plan.parameters}])
            elif not timing.is_defined_by(schedule) or not (
                plan.parameters.items() <= schedule["parameters"].items()
            ):
                parameters = schedule["parameters"] | plan.parameters
                self._api.patch(f"{path}/{schedule['id']}", {**wanted, "parameters": parameters})
            else:
                continue
            changed = True
        for schedule in there.values():
            self._api.delete(f"{path}/{schedule['id']}")
        if (changed or there) and not deployment["paused"]:
            # Prefect's scheduler would take up to a minute to put the coming runs ready.
            self._api.post(f"/deployments/{deployment['id']}/schedule", {})

    def _paused_sources(self, deployment_id: str, schedules: dict[str, Json]) -> set[str]:
        """Remembered, so that a pause outlasts the removal and return of its schedule."""
        key = f"schedules:paused:{deployment_id}"
        paused = set[str](self._kept.get("", key) or ())
        paused |= set(map(_source, schedules))
        paused -= {_source(slug) for slug, schedule in schedules.items() if schedule["active"]}
        self._kept.put("", key, sorted(paused))
        return paused


def own_schedules(deployment: Json) -> dict[str, Json]:
    """By slug, without those that the person added in the dashboard."""
    schedules = deployment["schedules"]
    return {
        each["slug"]: each for each in schedules if (each["slug"] or "").startswith(SLUG_PREFIX)
    }


def _source(slug: str) -> str:
    return slug.removeprefix(SLUG_PREFIX).rpartition("-")[0]
