"""The functions that each stand-in exports: a file of names for each library, without its prefix.

Braces hold alternatives, as in a shell. NVIDIA's own library needs no list, since it has the names.
"""

import os
import re
from itertools import product


def symbols_of(library: str) -> list[str]:
    with open(f"{os.path.dirname(__file__)}/{library}.txt", encoding="ascii") as file:
        return [library + name for pattern in file.read().split() for name in expand(pattern)]


def expand(pattern: str) -> list[str]:
    parts = (part.split(",") for part in re.split("[{}]", pattern))
    return ["".join(choice) for choice in product(*parts)]
