"""Why an instruction that has no rule is refused, and what its user can do."""

import re
from typing import NamedTuple

from translator.errors import TranslationError, excerpt

REBUILD = "rebuild with -arch=sm_80"


class Refused(NamedTuple):
    subject: str
    """For the manual."""
    pattern: str
    reason: str
    help: str = REBUILD


REFUSED = [
    Refused("`wgmma`", r"wgmma", "it needs sm_90a"),
    Refused("`tcgen05`", r"tcgen05", "it needs sm_100a"),
    Refused(
        "`cp.async.bulk.tensor` and `tensormap`",
        r".*tensormap|cp\..*\.tensor\b",
        "it needs tensor maps",
    ),
    Refused(
        "4-bit and 6-bit floats, and their scales",
        r".*\.(e2m1|e2m3|e3m2|ue8m0|kind::)",
        "it needs sm_100a or sm_120a",
    ),
    Refused("`atom` on `.b128`", r"atom\..*\.b128", "it needs 128-bit atomics"),
    Refused(
        "`tex` on several samples a texel",
        r"tex\..*2dms",
        "it needs a graphics library's textures",
        "use a plain texture object",
    ),
    Refused(
        "`istypep`, and `txq` or `suq` of anything but a size",
        r"txq|suq|istypep",
        "it reads a table of the GPU's driver",
        "ask on the host",
    ),
]


def refusal(opcode: str) -> TranslationError:
    for _, pattern, reason, help in REFUSED:
        if re.match(pattern, opcode):
            return TranslationError(f"{excerpt(opcode)} is not supported ({reason})", help=help)
    return TranslationError(
        f"{excerpt(opcode)} is not supported",
        help=f"if it is newer than sm_89, {REBUILD}; otherwise check its spelling, then report it",
    )
