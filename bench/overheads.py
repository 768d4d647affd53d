"""Measures what a program pays apart from its kernels: start-up, memory and launches."""

import statistics
import time
from pathlib import Path

from bench.sides import HOSTS, OURS, Trial, opencl_sides
from bench.workloads.parts import line
from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import build


def figure(*command: str | Path) -> float:
    """The number that a successful command prints."""
    process = run(*command)
    assert_passed(process)
    return float(process.stdout)


def seconds_to_exit(*command: str | Path) -> float:
    begin = time.perf_counter()
    figure(*command)
    return time.perf_counter() - begin


def main() -> None:
    program = build(HOSTS / "small_program.cu", flags=["-O2"])
    figure(ZLUDA_RUN, program)  # Warms the cache.

    start_up = statistics.median(seconds_to_exit(ZLUDA_RUN, program) for _ in range(21))
    print(f"start to exit, warm cache     {start_up:8.3f} s")
    # With no device the program fails, but it still reports its memory.
    bare_bytes = float(run(program, env={"CUDA_VISIBLE_DEVICES": ""}).stdout)
    print(
        f"peak memory added             {(figure(ZLUDA_RUN, program) - bare_bytes) / 1e6:8.1f} MB"
    )
    print(f"launch, to the calling thread {figure(ZLUDA_RUN, program, 'launches') * 1e6:8.2f} us")

    trial = Trial("empty", [line(1, threads=32)])
    for name, seconds in trial.compare([OURS, *opencl_sides()], rounds=5, seconds=0.2).items():
        print(f"launch and wait, {name:12} {seconds * 1e6:8.2f} us")


if __name__ == "__main__":
    main()
