"""Measures what a child process pays for the gate, and what idle cores save in a first run."""

import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import ROOT, build

_SPAWN = """
import os, statistics, time
def microseconds(environment):
    begin = time.perf_counter()
    os.waitpid(os.posix_spawn("/bin/true", ["true"], environment), 0)
    return (time.perf_counter() - begin) * 1e6
ours = dict(os.environ)
bare = {**ours, "LD_PRELOAD": "", "LD_LIBRARY_PATH": ""}
pairs = [(microseconds(bare), microseconds(ours)) for _ in range(500)]
print(*map(statistics.median, zip(*pairs)))
"""
_MANY_KERNELS = ("address_strides", "address_wraparound", "warp_shuffles", "library_thrust")


def first_run(program: Path, cache: Path, cores: list[int]) -> float:
    """The seconds from start to exit, with a kit and a plan but no kernels."""
    shutil.rmtree(cache / "kernels", ignore_errors=True)
    command = "taskset", "--cpu-list", ",".join(map(str, cores)), ZLUDA_RUN, program
    begin = time.perf_counter()
    assert_passed(run(*command, env={"ZLUDA_CACHE_DIR": cache}))
    return time.perf_counter() - begin


def main() -> None:
    bare, ours = map(float, run(ZLUDA_RUN, sys.executable, "-c", _SPAWN).stdout.split())
    print(f"a child without CUDA: {bare:.0f} us bare, {ours:.0f} us with the gate\n")

    cores = sorted(os.sched_getaffinity(0))[:4]
    print(f"{'first run, s':18} {'1 core':>8} {len(cores):6} cores")
    with tempfile.TemporaryDirectory() as cache:
        for name in _MANY_KERNELS:
            program = build(ROOT / f"tests/programs/{name}.cu", flags=["-arch=sm_80"])
            alone, helped = (
                statistics.median(first_run(program, Path(cache), some) for _ in range(3))
                for some in (cores[:1], cores)
            )
            print(f"{name:18} {alone:8.2f} {helped:12.2f}")


if __name__ == "__main__":
    main()
