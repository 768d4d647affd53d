"""Times the kernels through `--backend cuda` beside native CUDA. Needs an NVIDIA GPU."""

import argparse
import statistics
from concurrent.futures import ThreadPoolExecutor

from bench.kernels import print_row
from bench.sides import OURS, Side, Trial
from bench.workloads import EVERYDAY

NATIVE = Side("native", lambda kernel: OURS.command(kernel)[1:], {"CUDA_FORCE_PTX_JIT": "1"})
TRANSLATED = Side("zluda", OURS.command, {"ZLUDA_BACKEND": "cuda"})


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.nvidia_kernels", description=__doc__)
    parser.add_argument("kernels", nargs="*", default=list(EVERYDAY), metavar="NAME")
    parser.add_argument("--scale", type=int, default=4, help="a power of two; 1 is a CPU's size")
    parser.add_argument("--rounds", type=int, default=1, help="processes for each side and kernel")
    options = parser.parse_args()

    def prepare(kernel: str) -> Trial:
        OURS.command(kernel)
        return Trial(kernel, EVERYDAY[kernel](options.scale))

    with ThreadPoolExecutor() as pool:  # NumPy's references take far longer than the GPU does.
        trials = list(pool.map(prepare, options.kernels))
    print_row("kernel", ["native us", "zluda us", "ratio"])
    ratios = []
    for trial in trials:
        native, ours = trial.compare([NATIVE, TRANSLATED], options.rounds, 0.05).values()
        ratios.append(native / ours)
        print_row(trial.kernel, [f"{native * 1e6:.0f}", f"{ours * 1e6:.0f}", f"{ratios[-1]:.2f}x"])
    print_row("geometric mean", ["", "", f"{statistics.geometric_mean(ratios):.2f}x"])


if __name__ == "__main__":
    main()
