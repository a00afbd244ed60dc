"""What a job's step says about how to ask, in the terms of the tasks that do it."""

from ..bridge.backend import ChatOptions
from ..graph.model import Routed
from ..graph.model import Step as Definition
from ..graph.scope import Scope
from ..graph.values import as_text
from ..models import Sources
from .brief import Overrides
from .conversation import Conversation, Fallback
from .step import Step


def conversation_on(
    step: Step, route: Routed, name: str = "chat", sources: Sources | None = None
) -> Conversation:
    options = ChatOptions(sources=sources, model=route.model)
    fallback = _fallback(route)
    return Conversation(step, name, backend=route.backend, fallback=fallback, options=options)


def overrides_of(definition: Definition, scope: Scope) -> Overrides:
    route = definition.under(scope.route)
    fallback = _fallback(route)
    return Overrides(
        route.backend,
        fallback,
        route.model,
        definition.sources,
        definition.fresh_for,
        criteria_of(definition),
    )


def criteria_of(definition: Definition) -> tuple[str, ...]:
    expect = definition.expect
    return (expect.that, expect.script, expect.check) if expect else ()


def placeholders_of(definition: Definition, scope: Scope) -> dict[str, str]:
    return {name: as_text(value) for name, value in scope.inputs_for(definition.set_).items()}


def input_files(definition: Definition, scope: Scope) -> list[str]:
    """A template that comes out empty, such as the path of a skipped step, names no file."""
    return [path for written in definition.with_ if (path := scope.text(written).strip())]


def _fallback(route: Routed) -> list[Fallback]:
    return [Fallback(other.backend, other.model) for other in route.fallback]
