"""Why an instruction that has no rule is refused, and what its user can do."""

import re

from translator.errors import TranslationError, excerpt

REBUILD = "rebuild with -arch=sm_80"
CLUSTERS = "it needs thread block clusters"

_KNOWN = [
    (r"wgmma", "it needs sm_90a", REBUILD),
    (r"tcgen05", "it needs sm_100a", REBUILD),
    (r".*tensormap|cp\..*\.tensor\b", "it needs tensor maps", REBUILD),
    (r"cvt\..*\.(e2m1|e2m3|e3m2|ue8m0)|.*\.kind::", "it needs sm_100a or sm_120a", REBUILD),
    (r"atom\..*\.b128", "it needs 128-bit atomics", REBUILD),
    (r"tex\..*2dms", "it needs a graphics API's textures", "use a plain texture object"),
    (r"txq|suq|istypep", "it needs a texture or surface reference", "ask on the host"),
]


def refusal(opcode: str) -> TranslationError:
    for pattern, reason, help in _KNOWN:
        if re.match(pattern, opcode):
            return TranslationError(f"{excerpt(opcode)} is not supported ({reason})", help=help)
    return TranslationError(
        f"{excerpt(opcode)} is not supported",
        help=f"if it is newer than sm_89, {REBUILD}; otherwise check its spelling, then report it",
    )
