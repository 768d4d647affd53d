"""Each arithmetic form gives what NVIDIA's hardware gave, in every way that we compile it."""

import sys

import numpy as np
import pytest

from tests.conformance.forms import FORMS
from tests.conformance.recording import judge
from tests.emulation.amdgpu import PROCESSORS
from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.emulation import launcher
from tests.support.toolkit import ROOT
from translator.lower.subnormals import needs_subnormals

FLOAT_FORMS = [form for form in FORMS if "f" in "".join((form.result, *form.operands))]
# Kernels made only of these run with the processor flushing subnormals.
FLUSHABLE = [form for form in FLOAT_FORMS if not needs_subnormals(form.text.split()[0])]


def check_forms(forms, mode, launch, folder, environment=None):
    names, output = "\n".join(form.name for form in forms), folder / "results.npz"
    sweep = sys.executable, "-m", "tests.conformance.sweep", output, mode
    assert_passed(run(*launch, *sweep, stdin=names, env=environment, cwd=ROOT, timeout=300))
    with np.load(output) as results:
        verdicts = [judge(form, results[form.name], mode) for form in forms]
    output.unlink()  # It takes up to 100 MB.
    assert not any(verdicts), "\n".join(filter(None, verdicts))


# Unless --thorough is given, only every so many of the forms run.
@pytest.mark.parametrize(
    ("mode", "isa", "every"),
    [
        ("varying", "avx512", 1),
        ("varying", "avx2", 2),
        ("uniform", "avx512", 2),
        ("uniform", "avx2", 3),
        ("constant", "avx512", 5),
    ],
)
@pytest.mark.parametrize("forms", [FORMS, FLUSHABLE], ids=["all", "flushable"])
def test_forms_match_the_hardware(forms, mode, isa, every, request, tmp_path):
    chosen = forms if request.config.getoption("thorough") else forms[::every]
    check_forms(chosen, mode, [ZLUDA_RUN], tmp_path, {"ZLUDA_CPU_ISA": isa})


@pytest.mark.parametrize("device", PROCESSORS)
@pytest.mark.parametrize("forms", [FORMS, FLUSHABLE], ids=["all", "flushable"])
def test_forms_match_the_hardware_on_amd_gpus(forms, device, request, tmp_path):
    first = list(PROCESSORS).index(device)
    chosen = forms if request.config.getoption("thorough") else forms[first::6]
    check_forms(chosen, "varying", launcher(device), tmp_path)


@pytest.mark.parametrize("forms", [FORMS, FLUSHABLE], ids=["all", "flushable"])
def test_forms_match_the_hardware_on_intel_gpus(forms, request, tmp_path):
    chosen = forms if request.config.getoption("thorough") else forms[::17]
    check_forms(chosen, "varying", launcher("level-zero"), tmp_path)
