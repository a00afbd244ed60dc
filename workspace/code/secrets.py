"""Finds keys, tokens and passwords in text, by their shape or by the name they are given.

Every pattern starts at a fixed word and never steps back, so the time is linear in the text.
"""

import re
from collections.abc import Iterator

MASK = "[secret hidden]"

Span = tuple[int, int]

_KEY_GAP = r"(?:\\[nr]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,80}+|[^A-Za-z0-9/])"
_NAME = (
    r"(?P<name>pass(?:word|wd|phrase)|pwd|(?<=_)pass|secret|token|credentials?"
    r"|(?:api|access|account|app|auth|client|encryption|license|master|private|secret|signing"
    r"|storage|subscription)[_ -]?key)(?:[_-]?(?:prod|dev|test|live|value|base|\d{1,2}))?"
)
_PLAIN_WORD_IS_A_VALUE = (".yml", ".yaml", ".ini", ".cfg", ".conf", ".properties")

# What is a secret wherever it stands. A pattern runs only on text that holds one of its words.
_SHAPES = [
    (
        ("private key",),
        rf"-----BEGIN [A-Z ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----(?>{_KEY_GAP}{{0,99}})"
        rf"(?P<value>[A-Za-z0-9+/=]{{16,}}+(?>(?:(?>{_KEY_GAP}{{1,99}})[A-Za-z0-9+/=]{{16,}}+)*)"
        rf"(?:(?>{_KEY_GAP}{{1,99}})[A-Za-z0-9+/=]++(?={_KEY_GAP}{{1,99}}END ))?)",
    ),
    (
        ("",),
        r"(?<![\w-])(?P<value>(?:AKIA|ASIA)[A-Z0-9]{16}\b|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+"
        r"|(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|[sr]k_(?:live|test)_|AIza|pypi-Ag|SG\.)"
        r"[\w.-]{16,}+|(?:npm|hf)_[A-Za-z0-9]{30,}+|sk-(?=[\w-]{0,60}\d)[\w-]{20,}+"
        r"|[\w~.]{3}\dQ~[\w~.-]{30,}+)",
    ),
    (("://",), r"://[^\s:/@\"']{0,99}+:(?P<value>[^\s/\"']{1,200})@"),
    (("sig=",), r"[?&;]sig=(?P<value>[\w%+/=-]{16,}+)"),
    (("hooks.slack", "webhookb2"), r"(?:slack\.com/services|/webhookb2)/(?P<value>[\w@/-]{20,}+)"),
    (
        ("bearer ", "basic "),
        r"\b(?:[Bb]earer|Basic) (?=[\w.~+/-]{0,60}[\d=])(?P<value>[\w.~+/=-]{12,}+)",
    ),
    (
        ("password=", "pwd=", "key="),
        r"(?i)(?:; ?|[\"'?&])(?:password|pwd|(?:account|sharedaccess|api_?)key)="
        r"(?P<value>[^\s;&\"']++)",
    ),
    (("securestring",), r"(?i)-SecureString (?:-String )?[\"'](?P<value>[^\"'\n]++)"),
    (
        ("--",),
        r"--(?:password|token|api-key|client-secret) [\"']?(?=\S{0,60}\d)(?P<value>[^\s\"']++)",
    ),
    (("</",), rf"(?i){_NAME}>(?P<value>[^<\s]{{4,}}+)</"),
    (
        ("value",),
        rf"(?i){_NAME}[\"']?,?\s{{1,40}}\"?value\"?(?:=|: )[\"']?(?P<value>[^\s\"']{{4,}}+)",
    ),
]
_SHAPE_PATTERNS = [(words, re.compile(pattern)) for words, pattern in _SHAPES]
_ASSIGNED_WORDS = ("pass", "pwd", "secret", "token", "credential", "key")
_ASSIGNED = re.compile(
    rf"(?i){_NAME}\\?[\"']?\]?(?: ?: ?[\w.]{{1,20}}(?= =))?"
    r"(?P<sign>[ \t]{0,40}+(?:=>|:=|={1,3}|:)[ \t]{0,40}+)"
    r"(?:(?:[bru@\\]|\w{1,20}\((?<=Str\())?(?P<quote>[\"'`])"
    r"(?P<quoted>(?>(?:\\[^\n\"]|\\\"(?![,}])|(?!(?P=quote))[^\n\\])*))"
    r"|(?P<bare>[^\s\"'`,;()\[\]]++)(?P<call>[(\[\"'])?)"
)
_STANDS_FOR_ONE = re.compile(
    r"(?i)\$(?:env:)?[a-z_]+|\$?[{(].*|<.*|%\w+%|%s|%\(.*|[*x.…#_-]+|your[ _-].*|\[secret.*"
    r"|none|null|nil|true|false|yes|no|undefined|required|optional|string|include|same-origin"
    r"|[a-z_ -]{0,30}(?:password|passwd|secret|token|[_ -]key)s?:? ?"
)
_CODE = re.compile(r"[&*!@$]?[A-Za-z_]+\??|[\w$]+(?:(?:\??\.|::|->|<)[\w$>]+)+!?|[\d.]{1,5}|\W+")


def mask_secrets(text: str, path: str = "") -> str:
    """The text with MASK for each secret, and with every line where it was.

    `path` is the text's file, if it has one: in a settings file, a plain word can be a password.
    """
    pieces: list[str] = []
    position = 0
    for start, end in _spans(text, path):
        pieces += [text[position:start], "\n".join([MASK] * (text.count("\n", start, end) + 1))]
        position = end
    return "".join([*pieces, text[position:]])


def secrets_in(text: str, path: str = "") -> set[str]:
    return {text[start:end] for start, end in _spans(text, path)}


def holds_secret(text: str, path: str = "") -> bool:
    return bool(_spans(text, path))


def _spans(text: str, path: str) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(_candidates(text, path)):
        if _STANDS_FOR_ONE.fullmatch(text, start, end):
            continue
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _candidates(text: str, path: str) -> Iterator[Span]:
    lowered = text.lower()
    for words, pattern in _SHAPE_PATTERNS:
        if any(word in lowered for word in words):
            yield from (found.span("value") for found in pattern.finditer(text))
    if not any(word in lowered for word in _ASSIGNED_WORDS):
        return
    is_settings = path.lower().endswith(_PLAIN_WORD_IS_A_VALUE)
    for found in _ASSIGNED.finditer(text):
        group = "quoted" if found["quote"] else "bare"
        if _could_be(found["name"], found[group]) and (
            found["quote"] or _is_literal(found, is_settings)
        ):
            yield found.span(group)


def _could_be(name: str, value: str) -> bool:
    """People choose passwords, so any text can be one. Machines make the long keys and tokens."""
    if name.lower().startswith(("p", "secret")):
        return len(value) >= 4 and value == value.strip()
    return len(value) >= 8 and " " not in value and not (value.isalpha() and len(value) < 16)


def _is_literal(found: re.Match[str], is_settings: bool) -> bool:
    """Whether a value without quotes is the secret itself, not code that leads to it."""
    if is_settings:
        return True
    if found["call"]:
        return False
    is_variable_of_a_shell = found["sign"] == "=" and found["name"].isupper()
    return is_variable_of_a_shell or not _CODE.fullmatch(found["bare"].rstrip("}:"))
