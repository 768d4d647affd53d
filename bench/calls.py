"""Measures what the API's calls cost on the CPU, beside NVIDIA's driver where there is one."""

import statistics

from bench.nvidia_overheads import figures
from bench.sides import HOSTS
from tests.support.commands import ZLUDA_RUN, run
from tests.support.toolkit import build

_ROUNDS = 3


def main() -> None:
    program = build(HOSTS / "driver_costs.cu")
    sides = {"zluda us": (ZLUDA_RUN, "--backend", "cpu", program), "NVIDIA us": (program,)}
    if run(program).returncode:
        del sides["NVIDIA us"]
    rounds = [[figures(*command) for command in sides.values()] for _ in range(_ROUNDS)]
    print(f"{'':48}", *(f"{title:>12}" for title in sides))
    for name in rounds[0][0]:
        columns = zip(*([side[name] for side in each] for each in rounds), strict=True)
        print(f"{name:48}", *(f"{statistics.median(column):12.3f}" for column in columns))


if __name__ == "__main__":
    main()
