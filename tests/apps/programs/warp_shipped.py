"""Lists the files of Warp's own tests in a seeded order, or runs a seeded few of one file's.

Only tests that Warp has bound to the CUDA device count. Each prints its outcome and its name.
"""

import random
import sys
import unittest
from pathlib import Path

import warp.tests

PER_FILE = 4


def modules():
    root = Path(warp.__file__).parents[1]
    paths = sorted(root.glob("warp/tests/**/test_*.py"))
    random.Random(1).shuffle(paths)
    return [".".join(path.relative_to(root).with_suffix("").parts) for path in paths]


def outcome(test):
    result = unittest.TestResult()
    unittest.TestSuite([test]).run(result)
    for _, text in result.errors + result.failures:
        print(text, file=sys.stderr)
    return "skipped" if result.skipped else "passed" if result.wasSuccessful() else "failed"


def run_sample(module):
    suites = unittest.defaultTestLoader.loadTestsFromName(module)
    tests = [test for suite in suites for test in suite if test.id().endswith("_cuda_0")]
    for test in random.Random(module).sample(tests, min(PER_FILE, len(tests))):
        print("outcome", outcome(test), test.id(), flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        run_sample(sys.argv[1])
    else:
        print(*modules())
