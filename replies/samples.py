"""Tells a runbook's own sample, handed back, from an answer."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from .contract import Contract, items_of
from .scan import Piece, pieces
from .values import identity, is_list, is_object

# Words between angle signs, and the day with which the templates show a date's format.
_PLACEHOLDER = re.compile(r"<[^\W\d_][^<>@=/\n]{0,200}>|2000-01-31(?:T[\d:]{5,8})?")


class Samples:
    def __init__(self, contract: Contract) -> None:
        self._items_key = contract.items_key
        found = list(pieces(contract.instructions))
        values = [piece.value for piece in found if not piece.fault]
        self._texts = {_squeezed(piece.text) for piece in found}
        self._values = {identity(value, fold_keys=True) for value in values}
        rows = [row for value in values for row in self._rows(value)]
        # A sample such as {"items": [{"name": "…"}, ...]} is not JSON, but its rows are.
        for sketch in (piece.text for piece in found if piece.fault):
            for row in re.findall(r"\{[^{}]*\}", sketch):
                rows += [piece.value for piece in pieces(row) if not piece.fault]
        self._row_ids = {identity(row, fold_keys=True) for row in rows if any(_texts(row))}
        # One that the prose names too, as in 'write "<unknown>"', may be asked for.
        in_json = Counter(_PLACEHOLDER.findall("\n".join(piece.text for piece in found)))
        in_prose = Counter(_PLACEHOLDER.findall(contract.instructions)) - in_json
        self._placeholders = in_json.keys() - in_prose.keys()

    def restates(self, piece: Piece) -> bool:
        """The piece is a sample over again. That can be a true answer, such as an empty list."""
        if piece.fault:
            return _squeezed(piece.text) in self._texts
        return identity(piece.value, fold_keys=True) in self._values

    def is_echo(self, piece: Piece) -> bool:
        """The piece holds the sample's made-up content and nothing else."""
        if piece.fault:
            return self.restates(piece)
        if rows := self._rows(piece.value):
            return all(map(self.has_row, rows))
        if self._items_key or not self.restates(piece):
            return False
        # {"status": "green"} may well be the answer. A phrase or a stand-in word is not.
        return any(re.search(r"\S \S|\.\.\.|[…<|]|^string$|^YYYY", t) for t in _texts(piece.value))

    def has_row(self, row: Any) -> bool:
        return bool(self._row_ids) and identity(row, fold_keys=True) in self._row_ids

    def rows_within(self, value: Any) -> list[Any]:
        """Sample rows among real ones. A plain word that the sample also has is no sign."""
        return [row for row in self._rows(value) if is_object(row) and self.has_row(row)]

    def placeholders_in(self, value: Any) -> list[str]:
        """The sample's blanks, such as "<full name>", that were left as they were."""
        return list(dict.fromkeys(text for text in _texts(value) if text in self._placeholders))

    def _rows(self, value: Any) -> list[Any]:
        if self._items_key or not is_object(value):
            return items_of(value, self._items_key)
        return [row for held in value.values() for row in items_of(held) if is_object(row)]


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif is_object(value) or is_list(value):
        for item in value.values() if is_object(value) else value:
            yield from _texts(item)
