"""Triton's kernels agree with PyTorch on the CPU."""

import numpy as np
import pytest

from tests.apps.compiling_subjects import triton_environment
from tests.apps.results import results
from tests.apps.subjects import pytorch


@pytest.mark.parametrize(("kernel", "tolerance"), [("softmax", 1e-6), ("product", 1e-3)])
def test_kernel(kernel, tolerance, monkeypatch, tmp_path):
    for name, value in {"TRITON_CACHE_DIR": str(tmp_path), **triton_environment()}.items():
        monkeypatch.setenv(name, value)
    python = pytorch() / "bin/python"
    actual, expected = (results(python, "triton_kernels.py", on, kernel) for on in ("cuda", "cpu"))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)
