"""Writes files whose names come from binaries: inside their folder, and never over each other."""

import os
import re

_MAX_STEM = 48  # Letters of up to four bytes each, in a file name of 255.


class Names:
    def __init__(self) -> None:
        self._taken: set[str] = set()

    def claim(self, wish: str, suffix: str = "") -> str:
        """One plain, short and visible component of a path, which no earlier claim has had."""
        stem = re.sub(r"^[.-]|[^\w.+-]", "_", wish)[:_MAX_STEM]
        while stem + suffix in self._taken:
            stem = f"{stem}-{len(self._taken)}"
        self._taken.add(stem + suffix)
        return stem + suffix


def write_file(folder: str, name: str, content: bytes) -> str:
    path = os.path.join(folder, name)
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW
    with open(os.open(path, flags, 0o666), "wb") as file:
        file.write(content)
    return path
