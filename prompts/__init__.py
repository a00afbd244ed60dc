"""Every word that Sortie sends to a model: one Jinja template a file."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader(__name__, ""),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(template: str, /, **values: Any) -> str:
    """Fill `prompts/TEMPLATE.md`. The values stay text: they are never read as a template."""
    return _environment().get_template(f"{template}.md").render(values).strip()
