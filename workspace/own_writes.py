"""Tells whoever watches a running script that a save is Sortie's own, and not the script's."""

import contextlib
from collections.abc import Callable, Generator, Sequence
from pathlib import Path

Witness = Callable[[Sequence[Path]], contextlib.AbstractContextManager[None]]

_witnesses: list[Witness] = []


@contextlib.contextmanager
def witnessed_by(witness: Witness) -> Generator[None]:
    _witnesses.append(witness)
    try:
        yield
    finally:
        _witnesses.remove(witness)


@contextlib.contextmanager
def own_write(paths: Sequence[Path]) -> Generator[None]:
    with contextlib.ExitStack() as stack:
        for witness in dict.fromkeys(_witnesses.copy()):
            stack.enter_context(witness(paths))
        yield
