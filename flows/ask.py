"""One prompt, one reply."""

from typing import Literal

from prefect import flow
from prefect.client.schemas import State

from ..bridge.backend import ChatOptions
from ..errors import StepFailed
from ..models import BackendName, Sources, StepResult
from ..tasks.conversation import Conversation
from ..tasks.durable import run_step
from ..tasks.lifecycle import RunRequest, readable_name
from ..tasks.step import Step
from .root import carry_out


@flow(flow_run_name=readable_name)
def ask(
    text: str,
    backend: BackendName | Literal[""] = "",
    model: str = "",
    sources: Sources | Literal[""] = "",
) -> State:
    def converse(step: Step) -> StepResult:
        options = ChatOptions(sources=sources or None, model=model)
        reply = Conversation(step, backend=backend or None, options=options).ask(text)
        if reply.cut_off:
            raise StepFailed(
                "The reply was cut off before its end.",
                way_out=f"Ask for less. `sortie inspect {step.run.id[:8]} --transcript` shows it.",
            )
        cited = [{"title": source.title, "url": source.url} for source in reply.citations]
        if cited:
            step.show_table("sources", cited)
        return StepResult(text=reply.text, data={"sources": cited, "uncertain": reply.uncertain})

    return carry_out(
        RunRequest("ask", "ask"), lambda run: run_step(run, "ask", converse, kind="ask")
    )
