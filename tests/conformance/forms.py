"""Reads the table of instruction forms in `forms.txt`."""

import itertools
import re
from pathlib import Path
from typing import NamedTuple

_TYPE = re.compile(r"\.(pred|[bsuf]\d+(?:x2)?|bf16(?:x2)?|e\dm\dx2)\b")
OPERAND_NAMES = "abce"


class Form(NamedTuple):
    text: str
    """Instructions that compute register `d` from those in `OPERAND_NAMES`."""
    result: str
    operands: tuple[str, ...]

    @property
    def name(self):
        return f"{self.text} -> {self.result}"

    @property
    def modifiers(self):
        return self.text.split()[0].split(".")


def width(kind):
    """Bits in the register that holds this kind. A predicate is stored as 16."""
    if kind == "n" or kind.endswith("16x2"):
        return 32
    return 16 if kind == "pred" else max(16, int(re.search(r"\d+", kind)[0]))


def _choices(pattern):
    pieces = re.split(r"\[(.*?)\]", pattern)
    options = [piece.split("|") if index % 2 else [piece] for index, piece in enumerate(pieces)]
    return map("".join, itertools.product(*options))


def _kind(letter, opcode):
    types = _TYPE.findall(opcode)
    kind = {"T": types[-1], "D": types[0], "W": f"b{2 * width(types[-1])}"}.get(letter, letter)
    # Integers of one width share their operands, and so their kernels.
    return f"b{width(kind)}" if kind[0] in "su" else kind


def _read():
    for line in Path(__file__).with_suffix(".txt").read_text().splitlines():
        if line and not line.startswith("#"):
            signature, pattern = line.split(" : ")
            letters = signature.replace("=", "").split()
            for text in _choices(pattern):
                result, *operands = (_kind(letter, text.split()[0]) for letter in letters)
                if " " not in text:
                    text += " " + ", ".join("d" + OPERAND_NAMES[: len(operands)])
                yield Form(text, result, tuple(operands))


FORMS = list(_read())
