"""A conversation is data in the journal: a turn that was answered is never asked again."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..bridge.backend import ChatOptions, Exchange, Request
from ..errors import BackendError, PromptTooLong, RetryLater, Waiting
from ..journal.sends import decode_reply
from ..journal.tables import Send
from ..models import BackendName, Reply
from .pauses import ApprovalNeeded
from .sending import Turn, send_with_retries
from .step import Step


class Conversation:
    """One chat of a step. Chats of the same step need different names, stable across replays."""

    def __init__(
        self,
        step: Step,
        name: str = "chat",
        *,
        backend: BackendName | None = None,
        fallback: Sequence[BackendName] = (),
        options: ChatOptions | None = None,
    ) -> None:
        self._step = step
        self._name = name
        self._backends: list[BackendName] = [backend or step.run.settings.backend, *fallback]
        self._options = options or ChatOptions()
        self._handles: dict[str, str] = {}
        self.history: list[Exchange] = []

    def ask(self, text: str, files: Sequence[Path] = ()) -> Reply:
        """Raises BackendError once the retries are spent, and Waiting to park the run."""
        tries = self._step.run.journal.sends.of_turn(
            self._step.record, self._name, len(self.history)
        )
        send = next((send for send in tries if send.state == "answered"), None)
        if send is None:
            send = self._send(Request(text, tuple(self.history), "", self._options, tuple(files)))
        reply = decode_reply(send.reply)
        self.history.append(Exchange(send.prompt, reply.text))
        self._handles = {send.backend: reply.handle}
        return reply

    def _send(self, request: Request) -> Send:
        budget = self._step.run.settings.prompt_char_budget
        if len(request.text) > budget:
            raise PromptTooLong(
                f"The prompt has {len(request.text):,} characters, over the budget of {budget:,}.",
                way_out="Shorten it, or raise the setting prompt_char_budget.",
            )
        # A chat stays with the backend that last answered it, while that one goes on answering.
        backends = sorted(self._backends, key=lambda name: name not in self._handles)
        faults: list[BackendError | Waiting] = []
        for backend in backends:
            if faults:
                self._step.note(f"Falling back to {backend}. {faults[-1].cause}")
            handle = self._handles.get(backend, "")
            turn = Turn(self._step, self._name, backend, replace(request, handle=handle))
            try:
                return send_with_retries(turn)
            except (ApprovalNeeded, RetryLater):
                raise
            except (BackendError, Waiting) as fault:
                faults.append(fault)
        raise next((fault for fault in faults if isinstance(fault, Waiting)), faults[0])
