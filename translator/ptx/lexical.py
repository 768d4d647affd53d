"""The pieces of PTX's spelling that the index and the parser share."""

import re

NAME = r"[A-Za-z_$%][\w$]*"
STRING = r'"[^"\n]*"'
COMMENT = r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"

_LINE_COMMENT = re.compile(r"//[^\n]*")
_COMMENT_OR_STRING = re.compile(f"{COMMENT}|{STRING}")


def readable(source: bytes) -> str:
    """The text without comments or the contents of strings, with every line in its place."""
    text = source.decode("latin-1")
    if "/*" not in text:
        return (_COMMENT_OR_STRING if '"' in text else _LINE_COMMENT).sub(" ", text)
    return _COMMENT_OR_STRING.sub(lambda found: " " + "\n" * found[0].count("\n"), text)
