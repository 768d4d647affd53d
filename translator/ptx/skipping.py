"""Steps over a module's text without parsing it, thousands of bytes at a time."""

import re

from translator.errors import TranslationError
from translator.ptx.lexical import COMMENT, STRING


def pattern(text: str) -> re.Pattern[bytes]:
    return re.compile(text.encode())


_OPAQUE = f'{COMMENT}|{STRING}|[/"]'
BLANK = pattern(rf"(?:[\s;]+|{COMMENT})*")
TO_SEMICOLON = pattern(rf'(?:[^;/"]+|{_OPAQUE})*')
TO_BODY = pattern(rf'(?:\.pragma[^;]*;?|[^;{{/".]+|\.|{_OPAQUE})*')
# The bound on repeats keeps the matcher's stack small.
_TO_BRACE = pattern(rf'(?:[^{{}}/"]+|\{{[^{{}}/"]*\}}|{_OPAQUE}){{0,4096}}')


def skip(what: re.Pattern[bytes], text: bytes, position: int) -> int:
    found = what.match(text, position)
    return found.end() if found else position


def closing_brace(text: bytes, opening: int) -> int:
    depth, position = 1, opening + 1
    while (position := skip(_TO_BRACE, text, position)) < len(text):
        if text[position] in b"{}":
            depth += 1 if text[position] == ord("{") else -1
            if not depth:
                return position
            position += 1
    raise TranslationError("the text ends before the closing brace")
