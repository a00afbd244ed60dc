"""A reply that answers for many rows at once: one result per key."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from ..errors import InvalidInput
from .contract import Contract, field_faults, respell
from .result import find_json
from .samples import Samples
from .schema import violations
from .values import MAX_FAULTS, field_of, identity, is_list, is_object, key_text, quoted, spellings


@dataclass(frozen=True)
class Batch:
    """Every key asked for is in exactly one of `results`, `missing` and `invalid`, as key_text."""

    results: dict[str, dict[str, Any]] = field(default_factory=dict[str, dict[str, Any]])
    missing: tuple[str, ...] = ()
    invalid: tuple[str, ...] = ()
    faults: tuple[str, ...] = ()
    """Empty when every key has a valid result."""
    notes: tuple[str, ...] = ()


def read_batch(
    reply: str, key: str, asked: Sequence[Any], contract: Contract, *, cut_off: bool = False
) -> Batch:
    """Sort the rows of `reply` by their field `key`, whose values were `asked`.

    With `items_key`, the contract describes the whole reply, and only its rules for items
    apply. Without, it describes one row, and the rows are the reply's one list.
    """
    wanted = _distinct(asked, key)
    samples = Samples(contract)
    envelope = contract if contract.items_key else Contract()
    found = find_json(reply, envelope, samples, cut_off=cut_off)
    if not found.ok:
        return Batch(missing=tuple(wanted), faults=found.faults)
    answers: dict[str, list[Any]] = {}
    for row in _rows(found.data, key, contract.items_key):
        answers.setdefault(key_text(field_of(row, key)), []).append(row)

    fields = [
        key,
        *contract.required_item_fields,
        *(() if contract.items_key else contract.required),
    ]
    results: dict[str, dict[str, Any]] = {}
    invalid: dict[str, list[str]] = {}
    for name, value in wanted.items():
        if rows := answers.get(name):
            subject = f"The result for {key} {quoted(value)}"
            if faults := _row_faults(rows, fields, subject, contract, samples):
                invalid[name] = faults
            else:
                results[name] = {**respell(rows[0], fields), key: value}

    missing = [name for name in wanted if name not in answers]
    faults = list(islice((fault for own in invalid.values() for fault in own), MAX_FAULTS))
    if missing:
        keys = ", ".join(quoted(wanted[name]) for name in missing)
        faults.insert(0, f"There is no result for {key} {keys}. Each needs its {key}, unchanged.")
    batch = Batch(results, tuple(missing), tuple(invalid), tuple(faults), found.notes)
    if strangers := sum(len(rows) for name, rows in answers.items() if name not in wanted):
        note = f"Ignored {strangers} of the results: their {key} was not asked for."
        return replace(batch, notes=(*batch.notes, note))
    return batch


def _distinct(asked: Sequence[Any], key: str) -> dict[str, Any]:
    wanted: dict[str, Any] = {}
    for value in asked:
        name = key_text(value)
        if not name or name in wanted:
            cause = f"two rows have the {key} {quoted(value)}" if name else f"a row has no {key}"
            raise InvalidInput(cause, way_out="Choose a key that every row has, and no two share.")
        wanted[name] = value
    return wanted


def _rows(data: Any, key: str, items_key: str) -> list[Any]:
    held = field_of(data, items_key) if spellings(data, items_key) else data
    if is_list(held):
        return held
    if spellings(held, key) or not is_object(held):
        return [held]
    lists = [v for v in held.values() if is_list(v) and any(spellings(row, key) for row in v)]
    return lists[0] if len(lists) == 1 else []


def _row_faults(
    rows: list[Any], fields: list[str], subject: str, contract: Contract, samples: Samples
) -> list[str]:
    row, key = rows[0], fields[0]
    if len({identity({**respell(r, [key]), key: None}, fold_keys=True) for r in rows}) > 1:
        return [f"{subject} came more than once, with different values."]
    if samples.has_row(row):
        return [f"{subject} is the example from the instructions, not real data."]
    faults = list(field_faults(row, fields, subject))
    faults += (
        f"{subject} holds {quoted(text)}, a placeholder from the example."
        for text in samples.placeholders_in(row)
    )
    # The row is checked alone in the place that the schema expects it, as each is kept alone.
    value, path = row, ()
    if contract.items_key:
        value, path = {contract.items_key: [row]}, (contract.items_key, 0)
    elif is_object(contract.schema) and contract.schema.get("type") == "array":
        value, path = [row], (0,)
    for violation in islice(violations(value, contract.schema), 10 * MAX_FAULTS):
        if violation.path[: len(path)] == path:
            inside = ".".join(map(str, violation.path[len(path) :]))
            place = f" at {inside}" if inside else ""
            faults.append(f"{subject} does not meet the schema{place}: {violation.message}.")
    return faults
