"""What a job's step says about how to ask, in the terms of the tasks that do it."""

from dataclasses import replace

from ..bridge.backend import ChatOptions
from ..graph.model import Routed
from ..graph.model import Step as Definition
from ..graph.scope import Scope
from ..graph.values import as_text
from ..models import BackendName, Sources
from ..settings import Settings
from .brief import Overrides
from .conversation import Conversation
from .step import Step


def conversation_on(
    step: Step, route: Routed, name: str = "chat", sources: Sources | None = None
) -> Conversation:
    options = ChatOptions(sources=sources, model=route.model)
    fallback = _fallback(step, route)
    return Conversation(step, name, backend=route.backend, fallback=fallback, options=options)


def overrides_of(step: Step, definition: Definition, scope: Scope) -> Overrides:
    route = definition.under(scope.route)
    fallback = _fallback(step, route)
    return Overrides(route.backend, fallback, route.model, definition.sources, definition.fresh_for)


def placeholders_of(definition: Definition, scope: Scope) -> dict[str, str]:
    return {name: as_text(value) for name, value in scope.inputs_for(definition.set_).items()}


def input_files(definition: Definition, scope: Scope) -> list[str]:
    """A template that comes out empty, such as the path of a skipped step, names no file."""
    return [path for written in definition.with_ if (path := scope.text(written).strip())]


def retry_delays(settings: Settings, retries: int) -> list[float]:
    """The configured waits, with the last one repeated as far as needed."""
    delays = settings.pacing.chain_retry_sec or [0]
    return [*delays, *delays[-1:] * retries][:retries]


def with_retries(step: Step, definition: Definition) -> Step:
    """The same step, with its own budget for messages that get no answer."""
    if definition.retries is None:
        return step
    settings = step.run.settings
    delays = retry_delays(settings, definition.retries)
    pacing = settings.pacing.model_copy(update={"chain_retry_sec": delays})
    run = replace(step.run, settings=settings.model_copy(update={"pacing": pacing}))
    return Step(run, step.record, step.deadline)


def _fallback(step: Step, route: Routed) -> list[BackendName]:
    first = route.backend or step.run.settings.backend
    return [other.backend or first for other in route.fallback]
