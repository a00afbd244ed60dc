"""SEARCH and REPLACE pairs: reading them, finding their places, and what an edit may not do."""

from .applying import Edited, NoMatch, apply_pairs, replace_lines
from .encoding import encode_like
from .entities import decoded_for
from .guards import check_change
from .markers import Pair, read_pairs

__all__ = [
    "Edited",
    "NoMatch",
    "Pair",
    "apply_pairs",
    "check_change",
    "decoded_for",
    "encode_like",
    "read_pairs",
    "replace_lines",
]
