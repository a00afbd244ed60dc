"""The JSON Schema of a job file. `python -m sortie.graph.schema` prints it."""

import json
from typing import Any

from .kinds import COMMON_OPTIONS, KINDS
from .model import Graph


def job_schema() -> dict[str, Any]:
    schema = Graph.model_json_schema()
    definitions = schema["$defs"]
    for definition in definitions.values():
        definition["properties"] = {
            key: _as_written(value) for key, value in definition["properties"].items()
        }
    definitions["Step"]["oneOf"] = [
        {
            "required": [name, *kind.required],
            "propertyNames": {"enum": [name, *COMMON_OPTIONS, *kind.options]},
        }
        for name, kind in KINDS.items()
    ]
    job = definitions.pop("Graph", schema)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **job, "$defs": definitions}


def _as_written(field: dict[str, Any]) -> dict[str, Any]:
    """A key is left out, never null, so editors need not offer null or an empty default."""
    field = {key: value for key, value in field.items() if key != "title"}
    if not field.get("default"):
        field.pop("default", None)
    choices = [choice for choice in field.pop("anyOf", []) if choice != {"type": "null"}]
    return field | ({"anyOf": choices} if len(choices) > 1 else choices[0] if choices else {})


if __name__ == "__main__":
    print(json.dumps(job_schema(), indent=1))
