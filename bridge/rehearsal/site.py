"""The chat page's web server: its files, its own calls, the sign-in gate and downloads."""

import json
import secrets
import uuid
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote, urlsplit

from pydantic import ValidationError

from .script import Performance
from .turn import Chat, Draft, Turn
from .updates import Json
from .web import LOOPBACK, Call

_HTML = "text/html; charset=utf-8"
_SCRIPT = "text/javascript; charset=utf-8"
_ASSETS = {
    "chat.css": "text/css; charset=utf-8",
    **dict.fromkeys(
        ("chat.js", "composer.js", "controls.js", "editor.js", "hub.js", "shared.js"), _SCRIPT
    ),
}
_LONG_POLL = 20


class Site:
    def __init__(self, performance: Performance) -> None:
        self.performance = performance
        self.token = f"stand-in-token-{secrets.token_hex(16)}"
        self.edition = 0
        """Rises whenever open pages go out of date."""
        self.port = 0
        self.hub_port = 0
        self.chats: dict[str, Chat] = {}
        self.turns: dict[str, Turn] = {}
        self.downloads: dict[str, bytes] = {}
        self._uploads: dict[str, tuple[str, bytes]] = {}
        self._session = secrets.token_hex(16)
        self._routes: dict[tuple[str, str], Callable[[Call, str], None]] = {
            ("GET", "chat"): self._chat_page,
            ("GET", "sign-in"): self._sign_in_page,
            ("GET", "frames"): self._human_check,
            ("GET", "assets"): self._asset,
            ("GET", "files"): self._download,
            ("GET", "turns"): self._follow,
            ("POST", "turns"): self._take_draft,
            ("POST", "stop"): self._stop,
            ("POST", "uploads"): self._upload,
            ("POST", "clicks"): self._click,
        }

    @property
    def origin(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    @property
    def _cookie(self) -> str:
        # Cookies ignore ports, so two stand-ins need two names.
        return f"session{self.port}={self._session}"

    def serve(self, call: Call) -> None:
        first, _, rest = urlsplit(call.path).path.lstrip("/").partition("/")
        self._routes.get((call.command, first), _not_found)(call, unquote(rest))

    def _chat_page(self, call: Call, rest: str) -> None:
        gate = self.performance.gate
        if gate == "sign_in":
            # Another name for this same server is, to a browser, a foreign host.
            elsewhere = f"http://localhost:{self.port}/sign-in/{quote(rest)}"
            call.reply(302, _HTML, b"", {"Location": elsewhere})
        elif gate == "human_check":
            call.reply(200, _HTML, self._gate_page(gate, rest))
        else:
            conversation = rest.removeprefix("conversation/")
            chat = self.chats.get(conversation)
            page = self._page(
                "chat.html",
                **{**asdict(self.performance.options), "editor_bundle": None},
                token=self.token,
                conversation=conversation if chat else None,
                turns=[_describe(turn) for turn in list(chat.turns)] if chat else [],
            )
            call.reply(200, _HTML, page, {"Set-Cookie": f"{self._cookie}; Path=/; HttpOnly"})

    def _sign_in_page(self, call: Call, rest: str) -> None:
        call.reply(200, _HTML, self._gate_page("sign_in", rest))

    def _gate_page(self, gate: str, rest: str) -> bytes:
        return self._page(
            "gate.html",
            gate=gate,
            lifted=self.performance.gate != gate,
            back=f"{self.origin}/chat/{quote(rest)}".rstrip("/"),
            replace_tab=self.performance.options.replace_tab,
        )

    def _human_check(self, call: Call, _: str) -> None:
        call.reply(200, _HTML, b"<!doctype html><p>Are you a person?")

    def _page(self, name: str, **config: object) -> bytes:
        sockets = f"ws://{LOOPBACK}:{self.hub_port}"
        data = json.dumps({**config, "sockets": sockets, "edition": self.edition})
        return _packaged(name).replace(b"CONFIG", data.replace("<", "\\u003c").encode())

    def _asset(self, call: Call, name: str) -> None:
        bundle = self.performance.options.editor_bundle
        if name == "editor.js" and bundle:
            call.reply(200, _SCRIPT, bundle.read_bytes())
        elif name in _ASSETS:
            call.reply(200, _ASSETS[name], _packaged(name))
        else:
            _not_found(call, name)

    def _download(self, call: Call, name: str) -> None:
        if self.performance.gate or self._cookie not in call.headers.get("Cookie", "").split("; "):
            call.reply(200, _HTML, b"<!doctype html><title>Sign in</title><h1>Sign in</h1>")
        elif name in self.downloads:
            disposition = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, '')}"}
            call.reply(200, "application/octet-stream", self.downloads[name], disposition)
        else:
            _not_found(call, name)

    def _take_draft(self, call: Call, _: str) -> None:
        try:
            draft = Draft.model_validate(json.loads(call.body()))
            attached = dict(self._uploads[upload] for upload in draft.uploads)
        except (ValidationError, ValueError, KeyError) as error:
            call.reply_json({"error": f"not a message from the page: {error}"}, 400)
            return
        performance = self.performance
        if performance.sends_to_lose:
            performance.sends_to_lose -= 1
            call.reply_json({"lost": True})
            return
        chat = self.chats.setdefault(draft.conversation, Chat())
        self.turns[draft.request] = turn = Turn(draft, attached, chat, performance)
        chat.turns.append(turn)
        call.reply_json({"lost": False})

    def _follow(self, call: Call, request: str) -> None:
        seen = parse_qs(urlsplit(call.path).query).get("after", [""])[0]
        if turn := self.turns.get(request):
            call.reply_json(_describe(turn, int(seen) if seen.isdecimal() else -1))
        else:
            _not_found(call, request)

    def _stop(self, call: Call, request: str) -> None:
        if turn := self.turns.get(request):
            turn.stop()
        call.reply_json({})

    def _upload(self, call: Call, name: str) -> None:
        upload = str(uuid.uuid4())
        self._uploads[upload] = name, call.body()
        self.performance.over.wait(self.performance.options.upload_delay)
        call.reply_json({"upload": upload})

    def _click(self, call: Call, what: str) -> None:
        self.performance.clicked.append(what)
        call.reply_json({})


def _describe(turn: Turn, after: int = -1) -> Json:
    version, view = turn.view(after, _LONG_POLL)
    asked = turn.draft.model_dump(include={"request", "agent"})
    question = {"question": turn.draft.text} if after < 0 else {}
    return {**asked, **question, "version": version, **asdict(view)}


def _packaged(name: str) -> bytes:
    return (Path(__file__).with_name("page") / name).read_bytes()


def _not_found(call: Call, _: str) -> None:
    call.reply_json({"error": {"message": "The stand-in has no such page."}}, 404)
