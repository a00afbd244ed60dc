"""One prompt in a chat of its own, with a reply in plain text."""

from ..bridge.backend import ChatOptions
from ..errors import StepFailed
from ..models import BackendName, StepResult
from .conversation import Conversation
from .step import Step


def answer_question(
    step: Step, text: str, backend: BackendName | None, options: ChatOptions
) -> StepResult:
    reply = Conversation(step, backend=backend, options=options).ask(text)
    if reply.cut_off:
        raise StepFailed(
            "The reply was cut off before its end.",
            way_out=f"Ask for less. `sortie inspect {step.run.id[:8]} --transcript` shows it.",
        )
    cited = [{"title": source.title, "url": source.url} for source in reply.citations]
    if cited:
        step.show_table("sources", cited)
    return StepResult(text=reply.text, data={"sources": cited, "uncertain": reply.uncertain})
