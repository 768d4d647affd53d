"""Numba's kernels are right, and its own tests pass."""

import json

import pytest

from tests.apps.compiling_subjects import array_libraries
from tests.apps.results import PATIENCE
from tests.apps.subjects import PROGRAMS
from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.emulation import launcher

PASS_ON_NVIDIA = 1986


def check_kernels(*before):
    result = run(*before, array_libraries(), PROGRAMS / "numba_kernels.py", timeout=PATIENCE)
    assert_passed(result)
    assert "zluda:" not in result.stderr


@pytest.mark.quick
def test_kernels():
    check_kernels(ZLUDA_RUN)


@pytest.mark.parametrize("device", ["gfx1100", "level-zero"])
def test_kernels_on_emulated_gpu(device):
    check_kernels(*launcher(device))


def test_shipped_suite(tmp_path):
    command = array_libraries(), PROGRAMS / "numba_suite.py", tmp_path / "journal"
    result = run(ZLUDA_RUN, *command, timeout=3 * PATIENCE)
    assert_passed(result)
    counts = json.loads(result.stdout.splitlines()[-1])
    print(counts)
    assert counts["passed"] >= 0.97 * PASS_ON_NVIDIA, counts
    assert counts.get("failed", 0) + counts.get("crashed", 0) <= 0.03 * PASS_ON_NVIDIA, counts
