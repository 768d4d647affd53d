"""A Taichi simulation goes as on its CPU back end."""

import pytest

from tests.apps.compiling_subjects import taichi
from tests.apps.results import results


def test_simulation():
    actual, expected = (results(taichi(), "taichi_simulation.py", on) for on in ("cuda", "cpu"))
    assert actual == pytest.approx(expected, abs=1e-3)
