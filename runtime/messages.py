"""The runtime's own words, which go to standard error."""

import os
from contextlib import suppress

_said: set[str] = set()


def write_error(text: bytes) -> None:
    with suppress(OSError):  # The application may have closed it.
        os.write(2, text)


def say(message: str) -> None:
    write_error(os.fsencode(f"zluda: {message}\n"))


def say_once(message: str) -> None:
    if message not in _said:
        _said.add(message)
        say(message)
