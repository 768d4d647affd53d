import pytest

from tests.apps import subjects
from tests.apps.results import PATIENCE, results
from tests.support.commands import ZLUDA, ZLUDA_RUN, assert_passed, run

ADVICE = "it has no PTX", "conda-forge"


@pytest.mark.parametrize("model", ["perceptron", "transformer"])
def test_losses_are_the_cpus(model):
    python = subjects.pytorch() / "bin/python"
    found, expected = (results(python, "pytorch_training.py", on, model) for on in ("cuda", "cpu"))
    assert expected[-1] < expected[0] - 0.1
    assert found == pytest.approx(expected, rel=1e-3)


def test_operations_agree_with_the_cpu():
    program = subjects.pytorch() / "bin/python", subjects.PROGRAMS / "pytorch_operations.py"
    assert_passed(run(ZLUDA_RUN, *program, timeout=PATIENCE))


def test_the_first_launch_of_a_build_without_ptx_names_one_that_has_it():
    python = subjects.pytorch_without_ptx() / "bin/python"
    process = run(ZLUDA_RUN, python, "-c", "import torch; torch.ones(1, device='cuda')")
    assert "no kernel image" in process.stderr
    assert all(words in process.stderr for words in ADVICE)


def test_check_of_a_build_without_ptx_names_one_that_has_it():
    (library,) = subjects.pytorch_without_ptx().glob("lib/*/*/torch/lib/libtorch_cuda.so")
    process = run(ZLUDA, "check", library, timeout=PATIENCE)
    assert process.returncode == 1
    assert all(words in process.stdout for words in ADVICE)
