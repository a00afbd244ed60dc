"""Copilot's filter can turn angle brackets into entities. In markup, an entity may be meant."""

import re

_TAGGED = (
    *(".html", ".htm", ".xhtml", ".xml", ".svg", ".xaml", ".xsl", ".xslt", ".resx", ".config"),
    *(".csproj", ".vue", ".svelte", ".jsx", ".tsx", ".cshtml", ".razor", ".aspx", ".php"),
)
_PROSE = (".md", ".markdown", ".rst")
# Code that escapes HTML holds both the sign and, as a string of its own, the entity.
_NOT_A_WHOLE_STRING = re.compile(r"""(?<!["'])&[lg]t;|&[lg]t;(?!["'])""")


def decoded(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">")


def decoded_for(path: str, text: str, *, whole_file: bool = False) -> str:
    """`text` as its writer meant it for this file."""
    name = path.lower()
    if name.endswith(_TAGGED):
        return decoded(text) if whole_file and "<" not in text else text
    if name.endswith(_PROSE):
        return text
    if "<" in text or ">" in text:
        return _NOT_A_WHOLE_STRING.sub(lambda found: decoded(found[0]), text)
    return decoded(text)
