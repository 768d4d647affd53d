"""Each arithmetic form gives what NVIDIA's hardware gave, in every way that we compile it."""

import sys

import numpy as np
import pytest

from tests.conformance.recording import judge
from tests.conformance.sweep import select
from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import ROOT


# Unless --thorough is given, only every so many of the forms run.
@pytest.mark.parametrize(
    ("mode", "isa", "every"),
    [
        ("varying", "avx512", 1),
        ("varying", "avx2", 3),
        ("uniform", "avx512", 5),
        ("uniform", "avx2", 7),
        ("flushing", "avx512", 1),
        ("flushing", "avx2", 1),
        ("constant", "avx512", 11),
    ],
)
def test_forms_match_the_hardware(mode, isa, every, request, tmp_path):
    every = 1 if request.config.getoption("thorough") else every
    output = tmp_path / "results.npz"
    sweep = sys.executable, "-m", "tests.conformance.sweep", output, mode, f"--every={every}"
    assert_passed(run(ZLUDA_RUN, *sweep, env={"ZLUDA_CPU_ISA": isa}, cwd=ROOT, timeout=600))
    with np.load(output) as results:
        verdicts = [judge(form, results[form.name], mode) for form in select(mode, every)]
    output.unlink()  # It takes up to 100 MB.
    assert not any(verdicts), "\n".join(filter(None, verdicts))
