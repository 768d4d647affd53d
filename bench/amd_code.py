"""Our AMD code for the benchmark kernels beside clang's for the same source. Nothing is run."""

import argparse
import re
import statistics
import subprocess
from pathlib import Path
from typing import NamedTuple

from bench.kernels import print_row
from bench.sides import HOSTS, TWINS
from bench.workloads import EVERYDAY
from tests.emulation.conda import install
from tests.support.toolkit import build, source_file
from translator.pipeline import show_kernel
from translator.ptx import PtxModule


class Quality(NamedTuple):
    instructions: int
    registers: int
    scratch: int

    @classmethod
    def of(cls, assembly: str) -> "Quality":
        lines = re.findall(
            r"^\t(?!s_code_end)(?:s|v|ds|global|flat|scratch|buffer)_", assembly, re.M
        )
        fields = ("vgpr_count", "private_segment_fixed_size")
        return cls(len(lines), *(int(re.findall(rf"\.{f}: +(\d+)", assembly)[0]) for f in fields))


def ours(source: Path, target: str) -> str:
    module = PtxModule(build(source, flags=["-ptx"], name="k.ptx").read_bytes())
    return show_kernel(module, module.record().kernels[0].name, target, "asm")


def clangs(source: Path, target: str) -> str:
    clang = install("clang", ["clang-22"]) / "bin/clang-22"
    libraries = install("device-libs", ["rocm-device-libs"], only=["rocm-device-libs"])
    command: list[str | Path] = [
        clang,
        "-x",
        "hip",
        "--cuda-device-only",
        "-nogpuinc",
        "-O3",
        "-S",
        "-o",
        "-",
    ]
    command += [f"--offload-arch={target}", "-mcode-object-version=5", "-include"]
    command += [HOSTS / "hip_words.h", f"--rocm-device-lib-path={libraries}/lib/amdgcn/bitcode"]
    return subprocess.check_output([*command, source], text=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.amd_code", description=__doc__)
    parser.add_argument("targets", nargs="*", default=["gfx1100", "gfx1201", "gfx942"])
    parser.add_argument("--rolled", action="store_true", help="let neither compiler unroll loops")
    options = parser.parse_args()
    prefix = '#define for _Pragma("unroll 1") for\n' if options.rolled else ""
    for target in options.targets:
        print_row(target, ["instr.", "clang", "ratio", "VGPRs", "clang", "scratch", "clang"])
        ratios = []
        for kernel in EVERYDAY:
            source = source_file(prefix + (TWINS / f"{kernel}.cu").read_text())
            mine, theirs = Quality.of(ours(source, target)), Quality.of(clangs(source, target))
            ratios.append(mine.instructions / theirs.instructions)
            pairs = [str(figure) for pair in zip(mine, theirs, strict=True) for figure in pair]
            print_row(kernel, [*pairs[:2], f"{ratios[-1]:.2f}x", *pairs[2:]])
        print_row("geometric mean", ["", "", f"{statistics.geometric_mean(ratios):.2f}x"])


if __name__ == "__main__":
    main()
