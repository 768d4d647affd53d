"""Measures what `--backend cuda` adds to the driver's launches and copies. Needs an NVIDIA GPU."""

import statistics
from pathlib import Path

from bench.sides import HOSTS
from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import build

_ROUNDS = 3


def figures(*command: str | Path) -> dict[str, float]:
    process = run(*command)
    assert_passed(process)
    lines = (line.split(": ") for line in process.stdout.splitlines())
    return {name: float(value) for name, value in lines}


def main() -> None:
    program = build(HOSTS / "driver_costs.cu")
    rounds = [
        (figures(program), figures(ZLUDA_RUN, "--backend", "cuda", program)) for _ in range(_ROUNDS)
    ]
    print(f"{'':36}{'native us':>12}{'zluda us':>12}{'added us':>12}{'speed':>8}")
    for name in rounds[0][0]:
        native, ours = (statistics.median(each[side][name] for each in rounds) for side in (0, 1))
        print(f"{name:36}{native:12.2f}{ours:12.2f}{ours - native:12.2f}{native / ours:7.2f}x")


if __name__ == "__main__":
    main()
