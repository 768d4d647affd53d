"""tinygrad trains to the losses of its CPU back end."""

import pytest

from tests.apps.compiling_subjects import array_libraries, tinygrad_environment
from tests.apps.results import results
from tests.support.commands import ZLUDA_RUN
from tests.support.emulation import launcher


def assert_trains(before, *arguments):
    program = array_libraries(), "tinygrad_training.py"
    with pytest.MonkeyPatch.context() as patch:
        for name, value in tinygrad_environment().items():
            patch.setenv(name, value)
        expected = results(*program, "cpu", *arguments)
        losses = results(*program, "cuda", *arguments, launcher=before)
    assert losses == pytest.approx(expected, rel=1e-4)
    assert losses[-1] < losses[0] / 2


def test_training():
    assert_trains([ZLUDA_RUN])


@pytest.mark.parametrize("device", ["gfx1100", "level-zero"])
def test_training_on_emulated_gpu(device):
    assert_trains(launcher(device), "small")
