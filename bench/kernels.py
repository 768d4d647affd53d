"""Times everyday kernels under zluda-run beside their OpenCL twins on Intel's runtime and PoCL."""

import argparse
import statistics

from bench.sides import OURS, Trial, opencl_sides
from bench.workloads import TUNED


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.kernels", description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="NAME", help="part of a kernel's name")
    parser.add_argument("--only", choices=("ours", "peers"), help="time nothing else")
    parser.add_argument("--rounds", type=int, default=3, help="processes for each side and kernel")
    parser.add_argument("--seconds", type=float, default=0.2, help="of repeats in each process")
    options = parser.parse_args()
    kernels = [name for name in TUNED if any(part in name for part in options.filters or [""])]
    if not kernels:
        parser.error(f"no such kernel; there are {', '.join(TUNED)}")
    sides = [] if options.only == "peers" else [OURS]
    sides += [] if options.only == "ours" else opencl_sides()

    headings = [f"{side.name} ms" for side in sides]
    print_row("kernel", headings if options.only else [*headings, "speed-up"])
    speed_ups = []
    for kernel in kernels:
        times = Trial(kernel, TUNED[kernel](1)).compare(sides, options.rounds, options.seconds)
        cells = [f"{seconds * 1e3:.2f}" for seconds in times.values()]
        if not options.only:
            ours = times.pop(OURS.name)
            speed_ups.append(min(times.values()) / ours)
            cells.append(f"{speed_ups[-1]:.2f}x")
        print_row(kernel, cells)
    if speed_ups:
        mean = statistics.geometric_mean(speed_ups)
        print_row("geometric mean", [""] * len(sides) + [f"{mean:.2f}x"])


def print_row(name: str, cells: list[str]) -> None:
    print(f"{name:16}", *(f"{cell:>9}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
