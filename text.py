"""Bytes to text, for files as people save them."""

import codecs
from dataclasses import dataclass

from bs4.dammit import UnicodeDammit

from .errors import InvalidFile, Problem

# Tried in this order unless a byte order mark decides. Statistical detectors misread short texts.
_ENCODINGS = ["utf-8", "windows-1252"]


@dataclass(frozen=True)
class Decoded:
    text: str
    """Without a byte order mark, and with LF line ends."""
    encoding: str


def decode(content: bytes, file: str) -> Decoded:
    if content in (b"", codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return Decoded("", _ENCODINGS[0])
    found = UnicodeDammit(content, user_encodings=_ENCODINGS)
    text, encoding = found.unicode_markup, found.original_encoding or ""
    if text is None or "\0" in text or not encoding.startswith(("utf-", *_ENCODINGS)):
        raise InvalidFile([Problem(file, 1, "this is not a text file", "Save it as UTF-8 text.")])
    return Decoded(text.replace("\r\n", "\n").replace("\r", "\n"), encoding)
