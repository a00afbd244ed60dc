"""For backends that take nothing but text: what becomes of attachments and the page's options."""

import contextlib
import re
from pathlib import Path

from ..errors import BackendUnavailable, InvalidFile, InvalidInput, PromptTooLong
from ..prompts import render
from ..text import decode
from .backend import ChatOptions, Request

TOO_LONG = re.compile(
    r"context.(length|size|window)|max_prompt_tokens|too many tokens|prompt is too long", re.I
)
"""How model servers say that a prompt does not fit."""

_MOST_BYTES_PER_CHARACTER = 4


def with_files(request: Request, budget: int) -> str:
    """The request's text, followed by its files. An answer given without one would be wrong."""
    if not request.files:
        return request.text
    files = [(path.name, _text_of(path, budget)) for path in request.files]
    text = render("attached_files", text=request.text, files=files)
    if len(text) > budget:
        raise _too_long(budget)
    return text


def model_named_in(options: ChatOptions) -> str:
    """The model that the options ask for, unless they name one of the page's response modes."""
    is_mode = " " in options.model or options.model.lower() == "auto"
    return "" if is_mode else options.model


def unmet_options(options: ChatOptions, backend: str) -> tuple[str, ...]:
    """Notes for a backend that is a bare model."""
    notes: list[str] = []
    if options.sources:
        notes.append(f"The {backend} backend cannot search the web or your work data.")
    if options.agent:
        notes.append(f"The {backend} backend has no {options.agent} agent.")
    if options.model and not model_named_in(options):
        notes.append(f"The {backend} backend has no response mode {options.model}.")
    return tuple(notes)


def _text_of(path: Path, budget: int) -> str:
    most = budget * _MOST_BYTES_PER_CHARACTER
    try:
        with path.open("rb") as file:
            content = file.read(most + 1)
    except OSError as error:
        raise InvalidInput(
            f"cannot be read ({error.strerror})",
            place=str(path),
            way_out="Check that it is there, and close it in other programs.",
        ) from error
    if len(content) > most:
        raise _too_long(budget)
    with contextlib.suppress(InvalidFile):
        if not content.startswith(b"%PDF"):
            return decode(content, path.name).text
    raise BackendUnavailable(
        "only text files can be attached on this backend",
        place=path.name,
        way_out="Use the m365 backend, or save the file as text.",
    )


def _too_long(budget: int) -> PromptTooLong:
    return PromptTooLong(
        f"With its attached files, the prompt is over {budget:,} characters.",
        way_out="Attach less, or raise prompt_char_budget.",
    )
