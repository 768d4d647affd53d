"""cuRAND's sequences, against those of NVIDIA's own library, whose host generators need no GPU."""

import sys

import numpy as np

from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import CUDA_HOME, ROOT

TOLERANCES = {np.dtype(np.float32): 2e-5, np.dtype(np.float64): 1e-13}


def test_any_run_of_calls_gives_the_numbers_that_nvidias_library_does(tmp_path, request):
    rounds = "12" if request.config.getoption("--thorough") else "2"
    script = (
        sys.executable,
        ROOT / "tests/fixtures/curand_calls.py",
        CUDA_HOME / "lib/libcurand.so.10",
    )
    assert_passed(run(*script, tmp_path / "theirs", rounds))
    assert_passed(run(ZLUDA_RUN, *script, tmp_path / "ours", rounds))
    ours, theirs = np.load(tmp_path / "ours.npz"), np.load(tmp_path / "theirs.npz")
    assert len(theirs) == len(ours) >= 40
    for call, expected in theirs.items():
        # NVIDIA's own normal numbers differ in their last digits between the host and a GPU.
        tolerance = TOLERANCES.get(expected.dtype, 0) if "Normal" in call else 0
        np.testing.assert_allclose(ours[call], expected, tolerance, tolerance, err_msg=call)


def test_a_generator_that_needs_nvidias_tables_says_so_without_them(tmp_path):
    script = """import ctypes
create = ctypes.CDLL("libcurand.so.10").curandCreateGenerator
print(*(create(ctypes.byref(ctypes.c_void_p()), kind) for kind in (100, 201)))"""
    nowhere = {"LD_LIBRARY_PATH": "", "CUDA_HOME": tmp_path}
    result = run(ZLUDA_RUN, sys.executable, "-Sc", script, env=nowhere)
    assert result.stdout == "0 103\n"
    assert "the Sobol generator needs NVIDIA's own cuRAND" in result.stderr
