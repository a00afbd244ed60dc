"""Any chat-completions server: Azure OpenAI, Ollama, llama.cpp and their like."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import httpx

from ..errors import (
    BackendUnavailable,
    LimitReached,
    NoAnswer,
    PromptTooLong,
    Refused,
    SignInNeeded,
    SortieError,
)
from ..models import Citation, Reply
from ..settings import Settings
from .backend import Request, Watcher
from .http_call import Post, address_in, below, retry_at, server_events
from .patience import Patience
from .shapes import Json, object_at, objects_at, parse_object, quoted, text_at, whole_characters
from .text_only import TOO_LONG, model_named_in, unmet_options, with_files

_AZURE_DOMAINS = (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net")


@dataclass
class _Completion:
    pieces: list[str] = field(default_factory=list[str])
    refusal: list[str] = field(default_factory=list[str])
    citations: dict[Citation, None] = field(default_factory=dict[Citation, None])
    finish: str = ""

    def add(self, body: Json) -> bool:
        """Take in a whole completion or a chunk of one, and say whether the model moved on."""
        choice = next(iter(objects_at(body, "choices")), None)
        said = object_at(choice, "delta") or object_at(choice, "message")
        self.finish = text_at(choice, "finish_reason") or self.finish
        self.pieces.append(text_at(said, "content"))
        self.pieces += [text_at(part, "text") for part in objects_at(said, "content")]
        self.refusal.append(text_at(said, "refusal"))
        for annotation in objects_at(said, "annotations"):
            if url := text_at(annotation, "url_citation", "url"):
                title = text_at(annotation, "url_citation", "title")
                self.citations[Citation(title or url, url)] = None
        return any(said.get(key) for key in ("content", "reasoning", "reasoning_content"))


class OpenAIBackend:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        base = address_in("openai.base_url", settings.openai.base_url)
        is_whole = base.path.endswith("/chat/completions")
        self._url = base if is_whole else below(base, "chat/completions")
        self._is_azure = base.host.endswith(_AZURE_DOMAINS) or "api-version" in base.params
        self._key = settings.openai.api_key.get_secret_value().strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise BackendUnavailable(
                "The setting openai.api_key holds a character that no key has.",
                way_out="Copy the key again.",
            )

    def send(self, request: Request, watcher: Watcher) -> Reply:
        patience = Patience(self._settings, watcher)
        body = self._body(request)
        with Post(self._url, body, self._headers(), patience, lambda: watcher.leaving("")) as post:
            if not post.response.is_success:
                raise self._error(post.response, parse_object(post.body()))
            completion = self._read(post, patience)
            route = "stream" if post.is_event_stream else "plain"
        cut_off, notes = completion.finish == "length", unmet_options(request.options, "openai")
        return Reply(
            text=self._answer(completion),
            citations=tuple(completion.citations),
            cut_off=cut_off,
            notes=(*notes, f"The model ran out of room. {self._more_room()}") if cut_off else notes,
            route=route,
        )

    def recover(self, request: Request, watcher: Watcher) -> Reply | None:
        """The server keeps no chats, so a reply that was not recorded is gone."""
        return None

    def close(self) -> None:
        """Each send has its own connection."""

    def _headers(self) -> dict[str, str]:
        if not self._key:
            return {}
        return (
            {"api-key": self._key} if self._is_azure else {"Authorization": f"Bearer {self._key}"}
        )

    def _body(self, request: Request) -> Json:
        options = self._settings.openai
        messages = [
            {"role": role, "content": content}
            for said in request.history
            for role, content in (("user", said.prompt), ("assistant", said.answer))
        ]
        text = with_files(request, self._settings.prompt_char_budget)
        body: Json = {
            "messages": [*messages, {"role": "user", "content": text}],
            "stream": options.stream,
        }
        if model := model_named_in(request.options) or options.model:
            body["model"] = model
        if options.max_tokens:
            # OpenAI's newer models refuse the old name, and other servers ignore the new one.
            renamed = self._is_azure or self._url.host == "api.openai.com"
            body["max_completion_tokens" if renamed else "max_tokens"] = options.max_tokens
        return body

    def _read(self, post: Post, patience: Patience) -> _Completion:
        completion = _Completion()
        for data in server_events(post.chunks()) if post.is_event_stream else [post.body()]:
            if data.strip() == b"[DONE]":
                break
            body = parse_object(data)
            if body is None:
                raise NoAnswer(
                    f"What {self._url.host} sent is not a chat completion.",
                    way_out="If this goes on, check openai.base_url.",
                )
            if body.get("error"):
                raise self._error(post.response, body)
            if completion.add(body):
                patience.progress(completion.pieces)
            if completion.finish:
                break
        return completion

    def _answer(self, completion: _Completion) -> str:
        refusal = "".join(completion.refusal)
        if refusal or completion.finish == "content_filter":
            raise Refused(f"The model declined to answer{self._quoted(refusal)}")
        if completion.finish in ("", "error", "abort", "tool_calls"):
            raise NoAnswer(f"{self._url.host} ended the reply before it was finished.")
        text = whole_characters("".join(completion.pieces))
        if text.strip():
            return text
        if completion.finish == "length":
            raise Refused(
                "The model ran out of room before it wrote any answer.",
                way_out=self._more_room(),
            )
        raise NoAnswer("The model's reply was empty.")

    def _more_room(self) -> str:
        if most := self._settings.openai.max_tokens:
            return f"Raise openai.max_tokens, now {most}, or the server's context size."
        return "Raise the server's context size, or set openai.max_tokens above its default."

    def _error(self, response: httpx.Response, body: Json | None) -> SortieError:
        status, host = response.status_code, self._url.host
        kind = f"{text_at(body, 'error', 'code')} {text_at(body, 'error', 'type')}"
        said = text_at(body, "error", "message") or text_at(body, "error")
        said = said or text_at(body, "message")
        quote = self._quoted(said)
        if status == 401:
            # Its words are left out, because some servers repeat part of the key.
            return SignInNeeded(
                f"{host} {'does not accept the key' if self._key else 'wants a key'}.",
                way_out="Set openai.api_key.",
            )
        if status in (402, 429) or "rate_limit" in kind:
            spent = status == 402 or "quota" in kind
            usual = timedelta(hours=1) if spent else timedelta(minutes=1)
            until = retry_at(response.headers, datetime.now(UTC), usual)
            return LimitReached(f"The usage limit at {host} is reached{quote}", until=until)
        if status == 413 or TOO_LONG.search(f"{kind} {said}"):
            return PromptTooLong(
                f"The prompt is too long for the model{quote}",
                way_out="Shorten it, or give the server a larger context size.",
            )
        if status in (404, 405) or 300 <= status < 400:
            return BackendUnavailable(
                f"{host} has no such address or model (HTTP {status}){quote}",
                way_out="Check openai.base_url, which usually ends in /v1, and openai.model.",
            )
        if response.is_client_error and status not in (408, 409):
            return Refused(f"{host} rejected the request (HTTP {status}){quote}")
        return NoAnswer(f"{host} failed to answer (HTTP {status}){quote}")

    def _quoted(self, said: str) -> str:
        return quoted(said.replace(self._key, "[key]") if self._key else said)
