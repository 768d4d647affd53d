"""Why an instruction that has no rule is refused, and what its user can do."""

import re

from translator.errors import TranslationError, excerpt

REBUILD = "rebuild with -arch=sm_80"
CLUSTERS = "it needs thread block clusters"

_KNOWN = [
    (r"wgmma|setmaxnreg", "it needs sm_90a", REBUILD),
    (r"tcgen05", "it needs sm_100a", REBUILD),
    (r".*tensormap|cp\..*\.tensor\b", "it needs tensor maps", REBUILD),
    (
        r"barrier\.cluster|mapa|getctarank|clusterlaunch|(st|red)\.async|.*\.multicast",
        CLUSTERS,
        REBUILD,
    ),
    (r"multimem", "it needs memory that spans several GPUs", REBUILD),
    (r"sured|sust\.p|suld\.p", "it needs a surface's format", "use surf2Dwrite and its relatives"),
    (r"tex\..*2dms|istypep", "it needs a graphics API's textures", "use a plain texture object"),
]


def refusal(opcode: str) -> TranslationError:
    for pattern, reason, help in _KNOWN:
        if re.match(pattern, opcode):
            return TranslationError(f"{excerpt(opcode)} is not supported ({reason})", help=help)
    return TranslationError(
        f"{excerpt(opcode)} is not supported",
        help=f"if it is newer than sm_89, {REBUILD}; otherwise check its spelling, then report it",
    )
