"""Splits a command line that may be only half typed, which shlex refuses."""


def split_line(line: str, escape: str = "") -> tuple[list[str], str]:
    """The words, and the quote that is still open. After a space, the last word is empty."""
    words, quote, started = [""], "", False
    characters = iter(line)
    for character in characters:
        if character.isspace() and not quote:
            words += [""] * started
            started = False
            continue
        started = True
        if character == escape and quote != "'":
            words[-1] += next(characters, "")
        elif character == quote or (not quote and character in "'\""):
            quote = "" if quote else character
        else:
            words[-1] += character
    return words, quote
