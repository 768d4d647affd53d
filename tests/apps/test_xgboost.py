import pytest

from tests.apps import subjects
from tests.apps.results import results


def test_trees_are_as_accurate_as_the_cpus():
    python = subjects.xgboost() / "bin/python"
    (found,), (expected,) = (results(python, "xgboost_training.py", on) for on in ("cuda", "cpu"))
    assert expected > 0.9
    # The two choose their histograms' bins differently, so their trees differ.
    assert found == pytest.approx(expected, abs=0.01)
