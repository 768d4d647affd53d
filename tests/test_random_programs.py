"""Random kernels compute what an independent evaluation of them, thread by thread, says."""

import sys

import pytest

from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.emulation import BACKENDS, launcher
from tests.support.toolkit import ROOT


@pytest.mark.parametrize(("isa", "first_seed"), [("avx512", 0), ("avx2", 1000)])
def test_random_kernels_compute_the_right_bytes(isa, first_seed, request):
    count = 1000 if request.config.getoption("thorough") else 20
    command = sys.executable, "-m", "tests.random_programs", str(first_seed), str(count)
    environment = {"ZLUDA_CPU_ISA": isa}
    assert_passed(run(ZLUDA_RUN, *command, env=environment, cwd=ROOT, timeout=6 * count))


@pytest.mark.parametrize(("number", "device"), list(enumerate(BACKENDS)))
def test_random_kernels_compute_the_right_bytes_on_gpus(number, device, request):
    count = 80 if request.config.getoption("thorough") else 2
    command = sys.executable, "-m", "tests.random_programs", str(100 * number), str(count)
    assert_passed(run(*launcher(device), *command, cwd=ROOT, timeout=60 * count))
