"""Times compute-bound kernels on one core and on all."""

import os
import statistics
from dataclasses import replace
from pathlib import Path

from bench.sides import OURS, Trial
from bench.workloads import TUNED

_KERNELS = "hashing", "mandelbrot", "matmul_tiled", "mri_q", "nbody"


def main() -> None:
    cores = os.sched_getaffinity(0)
    pinning: list[Path | str] = ["taskset", "-c", str(min(cores))]
    on_one = replace(OURS, name="one", command=lambda kernel: [*pinning, *OURS.command(kernel)])
    gains = []
    for kernel in _KERNELS:
        trial = Trial(kernel, TUNED[kernel](2))
        one, every = trial.compare([on_one, OURS], rounds=3, seconds=0.2).values()
        gains.append(one / every)
        print(
            f"{kernel:14} {one * 1e3:7.2f} ms {every * 1e3:7.2f} ms {gains[-1]:6.1f}x", flush=True
        )
    print(f"from 1 to {len(cores)} cores, geometric mean {statistics.geometric_mean(gains):.1f}x")


if __name__ == "__main__":
    main()
