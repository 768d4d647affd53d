"""Times kernels under zluda-run beside their OpenCL twins on Intel's runtime and PoCL."""

import argparse
import statistics
from collections.abc import Iterable
from pathlib import Path

from bench.chart import draw
from bench.sides import OURS, Trial, held_to_avx2, opencl_sides
from bench.workloads import LATE, TENSOR, TUNED

_ALL = {**TUNED, **LATE, **TENSOR}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.kernels", description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="NAME", help="part of a kernel's name")
    parser.add_argument("--avx2", action="store_true", help="hold every side to AVX2")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the speed-ups as SVG")
    parser.add_argument("--rounds", type=int, default=3, help="processes for each side and kernel")
    parser.add_argument("--seconds", type=float, default=0.1, help="of repeats in each process")
    options = parser.parse_args()
    kernels = [name for name in _ALL if any(part in name for part in options.filters or [""])]
    if not kernels:
        parser.error(f"no such kernel; there are {', '.join(_ALL)}")
    sides = [OURS, *opencl_sides()]
    sides = list(map(held_to_avx2, sides)) if options.avx2 else sides

    print_row("kernel", [*(f"{side.name} ms" for side in sides), "speed-up"])
    speed_ups = {}
    for kernel in kernels:
        racing = sides[:1] if kernel in TENSOR else sides
        trial = Trial(kernel, _ALL[kernel](1))
        ours, *theirs = trial.compare(racing, options.rounds, options.seconds).values()
        cells = [f"{seconds * 1e3:.2f}" for seconds in (ours, *theirs)]
        if theirs:
            speed_ups[kernel] = min(theirs) / ours
            cells.append(f"{speed_ups[kernel]:.2f}x")
        print_row(kernel, cells)
    groups = {
        title: {name: speed_ups[name] for name in group if name in speed_ups}
        for title, group in (("tuned on", TUNED), ("not tuned on", LATE))
    }
    print_row("", ["mean", "median", "lowest"])
    for title, group in {**groups, "all": speed_ups}.items():
        if group:
            summaries = statistics.geometric_mean, statistics.median, min
            print_row(title, (f"{each(list(group.values())):.2f}x" for each in summaries))
    if options.chart:
        draw(groups, options.chart)


def print_row(name: str, cells: Iterable[str]) -> None:
    print(f"{name:18}", *(f"{cell:>9}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
