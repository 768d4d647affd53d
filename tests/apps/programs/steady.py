"""What a program that is both tested and timed says: its results, and then its steady speed.

Its arguments are `cuda` or `cpu`, and `untimed` to leave the speed out.
"""

import json
import sys
import time

ON_CUDA = sys.argv[1:2] == ["cuda"]
_SECONDS = 2


def report_result(values):
    print("result", json.dumps([float(value) for value in values]), flush=True)


def report_rate(step, amount, unit):
    """`step` does `amount` of work, and returns once that is finished."""
    if "untimed" in sys.argv:
        return
    for _ in range(3):
        step()
    start, count = time.perf_counter(), 0
    while (seconds := time.perf_counter() - start) < _SECONDS:
        step()
        count += 1
    print(f"rate {count * amount / seconds:.4g} {unit}")
