"""CuPy agrees with numpy."""

import pytest

from tests.apps.compiling_subjects import array_libraries
from tests.apps.results import PATIENCE
from tests.apps.subjects import PROGRAMS
from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.emulation import launcher

GROUPS = "element-wise", "reductions", "sorting", "indexing", "raw-kernels", "random", "products"


@pytest.fixture(autouse=True)
def kernel_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("CUPY_CACHE_DIR", str(tmp_path / "kernels"))


def check(group, *before):
    result = run(*before, array_libraries(), PROGRAMS / "cupy_checks.py", group, timeout=PATIENCE)
    assert_passed(result)
    assert "zluda:" not in result.stderr


@pytest.mark.quick
def test_sample():
    check("sample", ZLUDA_RUN)


@pytest.mark.parametrize("group", GROUPS)
def test_group(group):
    check(group, ZLUDA_RUN)


@pytest.mark.parametrize("device", ["gfx1100", "level-zero"])
def test_sample_on_emulated_gpu(device):
    check("sample", *launcher(device))


def test_cache_keys_differ_from_those_of_native_runs():
    """Without a device, only the part of the key that names the compiler can be had."""
    script = "from cupy.cuda.compiler import _preprocess; print(_preprocess('', (), 86, 'nvrtc'))"
    native, ours = (run(*before, array_libraries(), "-c", script) for before in ([], [ZLUDA_RUN]))
    assert "NVIDIA" in native.stdout
    assert ours.stdout.startswith(native.stdout)
    assert ours.stdout != native.stdout
