"""How a turn ended, and which error each bad ending is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from ....errors import NoAnswer, PromptTooLong, Refused, SignInNeeded, SortieError
from ...shapes import Json, quoted
from .limits import limit_in, limit_reached

SUCCESS = "Success"


class ChatFull(NoAnswer):
    """The chat takes no more messages. The bridge goes on in a new one."""


class Disengaged(Refused):
    """Copilot ended the conversation. Repeats are a sign that the account needs a rest."""


@dataclass(frozen=True)
class Outcome:
    value: str
    code: str = ""
    message: str = ""
    meters: Sequence[Json] = ()


def error_signalled(signals: Mapping[str, str]) -> SortieError | None:
    if "AuthError" in signals:
        return _sign_in_needed(signals["AuthError"])
    if "Disengaged" in signals:
        return Disengaged(
            "Copilot ended the conversation instead of answering.",
            way_out="Reword the prompt: role tags, rules in capitals and long tool lists cause it.",
        )
    return None


def error_for(outcome: Outcome, said: str, now: datetime, wordings: Sequence[str]) -> SortieError:
    """The error for a failed turn, of which the service said `said`."""
    value, code = outcome.value, outcome.code
    if code == "ConversationTurnLimitReached":
        return ChatFull("This chat takes no more messages.")
    if code == "InputTokenLimitExceeded":
        return PromptTooLong(
            "Copilot found the prompt too long.", way_out="Shorten it, or lower prompt_char_budget."
        )
    if value == "Throttled" or code == "PerUserThrottled":
        return limit_reached(said, now)
    daily = code == "TotalTurnDailyQuotaExhausted"
    if value == "OutOfCredits" or daily:
        return limit_reached(said, now, meters=outcome.meters, daily=daily)
    if value in ("AuthError", "Unauthorized", "UnauthorizedRequest"):
        return _sign_in_needed(said)
    if limit := limit_in(said, now, wordings):
        return limit
    reason = ", ".join(filter(None, (value, code)))
    if value == "ForbiddenRequest" or code.endswith("UnavailableForLicense"):
        return Refused(
            f"Copilot does not allow this request ({reason}){quoted(said)}",
            way_out="Check that your licence covers the agent, mode and sources that it uses.",
        )
    if value == "InvalidRequest":
        return Refused(f"Copilot rejected the prompt ({reason}){quoted(said)}")
    return NoAnswer(f"Copilot did not finish its answer ({reason}){quoted(said)}")


def _sign_in_needed(said: str) -> SignInNeeded:
    return SignInNeeded(
        f"Copilot wants you to sign in again{quoted(said)}", way_out="Run `sortie login`."
    )
