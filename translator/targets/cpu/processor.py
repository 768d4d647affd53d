"""The vector instruction sets that kernels are compiled for."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

from translator.errors import TranslationError

_AVX2 = ("avx2", "fma", "f16c", "bmi1", "bmi2", "abm", "popcnt")
_AVX512 = (*_AVX2, "avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512cd")
_EXTRAS = ("avx512vbmi", "avx512_vbmi2", "avx512_vpopcntdq", "avx512_vnni", "avx512_bitalg", "gfni")


class Processor(NamedTuple):
    avx512: bool
    features: str
    """In LLVM's spelling."""

    @property
    def name(self) -> str:
        return "x86-64-v4" if self.avx512 else "x86-64-v3"


@cache
def host_processor() -> Processor:
    """The best that this machine has, unless `ZLUDA_CPU_ISA` asks for less."""
    with Path("/proc/cpuinfo").open() as lines:
        flags = set(next(line for line in lines if line.startswith("flags")).split())
    wanted = os.environ.get("ZLUDA_CPU_ISA") or ("avx512" if flags.issuperset(_AVX512) else "avx2")
    needed = {"avx2": _AVX2, "avx512": _AVX512}.get(wanted)
    if needed is None:
        raise TranslationError(f"ZLUDA_CPU_ISA is {wanted!r}", help="use avx2 or avx512")
    if missing := [flag for flag in needed if flag not in flags]:
        raise TranslationError(
            f"this processor lacks {', '.join(missing)}",
            help=f"kernels for {wanted} need them; the CPU back end runs on AVX2 or AVX-512",
        )
    if wanted == "avx2":
        return Processor(False, "+fast-gather")  # Else LLVM tests and loads each lane by itself.
    extras = (flag.replace("_", "") for flag in _EXTRAS if flag in flags)
    return Processor(True, ",".join(f"+{flag}" for flag in extras))
