"""JSON whose numbers keep their digits: 1.10 stays 1.10, however often it is stored."""

import json
from typing import Any, NoReturn, Self, cast

import simplejson


class Number(float):
    """A float for every sum and comparison, which prints as it was written."""

    digits: str

    def __new__(cls, digits: str) -> Self:
        number = super().__new__(cls, digits)
        number.digits = digits
        return number

    def __repr__(self) -> str:
        return self.digits

    def __getnewargs__(self) -> tuple[str]:  # pyright: ignore[reportIncompatibleMethodOverride]
        return (self.digits,)


def loads(text: str) -> Any:
    """Parse strict JSON. Raises ValueError, also for NaN and Infinity."""
    return json.loads(text, parse_float=Number, parse_constant=_refuse_constant)


def dumps(value: Any, *, indent: int | None = None, sort_keys: bool = False) -> str:
    return simplejson.dumps(
        _with_digits(value), ensure_ascii=False, indent=indent, sort_keys=sort_keys
    )


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def _with_digits(value: Any) -> Any:
    if isinstance(value, Number):
        return simplejson.RawJSON(value.digits)
    if isinstance(value, dict):
        return {key: _with_digits(item) for key, item in cast("dict[Any, Any]", value).items()}
    if isinstance(value, list | tuple):
        return [_with_digits(item) for item in cast("list[Any]", value)]
    return value
