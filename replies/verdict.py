"""A judge's yes or no, with its reason. A reply with no verdict is a fault, never a no."""

from dataclasses import dataclass

from .contract import Contract
from .result import read_result
from .values import field_of, quoted

_WORDS = {"true": True, "yes": True, "false": False, "no": False}
_NO_REASON = ("", "…", "...")


@dataclass(frozen=True)
class Verdict:
    ok: bool | None = None
    """None if, and only if, there are faults."""
    reason: str = ""
    faults: tuple[str, ...] = ()


def read_verdict(reply: str, *, instructions: str = "", cut_off: bool = False) -> Verdict:
    """Read `{"ok": true, "reason": "…"}`. JSON in `instructions`, handed back, is no verdict."""
    contract = Contract(required=("ok",), instructions=instructions)
    result = read_result(reply, contract, cut_off=cut_off)
    if not result.ok:
        return Verdict(faults=result.faults)
    said, reason = result.data["ok"], field_of(result.data, "reason")
    ok = _WORDS.get(str(said).strip().lower())
    if ok is None:
        return Verdict(faults=(f'"ok" must be true or false, but it is {quoted(said)}.',))
    if not isinstance(reason, str) or reason.strip() in _NO_REASON:
        return Verdict(faults=('The verdict needs a "reason" that says why, as text.',))
    return Verdict(ok, reason.strip())
