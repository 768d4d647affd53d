"""The rocm back end's host side, on the real HIP runtime above emulated GPUs."""

import json
import os
import re
import signal
import sys

import pytest

from runtime.backends import rocm
from runtime.backends.contract import Unavailable
from tests.support.commands import ZLUDA, ZLUDA_RUN, assert_passed, run
from tests.support.emulation import emulate, emulate_altered, launcher
from tests.support.toolkit import ROOT, build, host_library, source_file

GPU = "gfx1100"
# 2**32 threads would take too long, so of a wide grid this GPU runs only the last 16 blocks.
_ONLY_LAST_BLOCKS = """
from tests.emulation.kfd import compute
class Hurried(compute.Dispatch):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        if self._kernel.group_count > 10**6:
            self._groups_started = self._kernel.group_count - 16
compute.Dispatch = Hurried
"""


@pytest.fixture(scope="module")
def program():
    return build(ROOT / "tests/fixtures/gpu_host.cu")


@pytest.mark.parametrize(
    ("listed", "buses"), [("2,0", "5 3"), ("1,7,0", "4"), ("", "error 100"), ("-1", "error 100")]
)
def test_cuda_visible_devices_chooses_and_orders(program, listed, buses):
    result = run(*launcher(GPU, count=3), program, "buses", env={"CUDA_VISIBLE_DEVICES": listed})
    assert (result.stdout.strip(), result.stderr) == (buses, "")


def test_a_grid_wider_than_hip_takes_is_launched_in_parts(program):
    hurried = emulate_altered(GPU, _ONLY_LAST_BLOCKS)
    assert_passed(run(*hurried, ZLUDA_RUN, "--backend", "rocm", program, "wide-grid"))


def test_staged_copies_and_pitched_fills_of_pinned_memory(program):
    assert_passed(run(*launcher(GPU), program, "transfers"))


def test_freeing_in_a_stream_does_not_wait_for_other_streams(program):
    assert_passed(run(*launcher(GPU), program, "free-async"))


def test_a_trap_is_a_sticky_error_that_names_its_kernel(program):
    result = run(*launcher(GPU), program, "trap")
    assert_passed(result)
    assert "kernel trap() failed: it trapped" in result.stderr


def test_an_illegal_address_ends_the_run_loudly(program):
    result = run(*launcher(GPU), program, "illegal-address")
    assert result.returncode == -signal.SIGABRT
    assert "Memory access fault by GPU" in result.stderr


def test_more_shared_memory_than_the_gpu_has_is_explained(program):
    result = run(*launcher(GPU), program, "much-shared")
    assert_passed(result)
    assert "asks for 92160 bytes of shared memory, and this GPU has 65536" in result.stderr


def test_registered_memory_works_where_the_gpu_sees_it_elsewhere(program):
    assert_passed(run(*launcher(GPU), program, "registered", env={"HSA_USE_SVM": "0"}))


def test_two_devices_work_together_and_a_trace_times_them(program, tmp_path):
    trace = tmp_path / "trace.json"
    assert_passed(run(*launcher("gfx942", "--trace", trace, count=2), program, "two-devices"))
    kernels = [
        each for each in json.loads(trace.read_text())["traceEvents"] if each.get("cat") == "kernel"
    ]
    assert [each["name"] for each in kernels] == ["store(int*, int)", "append(int*, int)"]
    assert all(each["dur"] > 0 for each in kernels)


def test_output_that_overflows_is_owned_up_to(program):
    result = run(*launcher("gfx942"), program, "much-output")
    assert re.fullmatch(r"\.{200000,}end", result.stdout)
    assert "the rest is lost" in result.stderr


def test_check_asks_the_gpu_for_its_target(program):
    assert_passed(run(*emulate("gfx1201"), ZLUDA, "check", "--backend", "rocm", program))


def assert_refused(result, cause):
    assert result.stdout.strip() == "error 100"
    assert cause in result.stderr
    assert "help: " in result.stderr


def test_a_machine_without_a_gpu_imports_none_of_this():
    code = (
        "import sys, runtime.start, zluda.run; zluda.automatic.choose('auto'); print(*sys.modules)"
    )
    imported = run(sys.executable, "-c", code).stdout.split()
    assert "runtime.backends.cpu.device" in imported
    assert not [name for name in imported if re.search(r"gpu|rocm|self_test|verification", name)]


def test_without_a_gpu_the_back_end_does_not_fall_back(program):
    assert_refused(run(ZLUDA_RUN, "--backend", "rocm", program, "buses"), "there is no AMD GPU")


@pytest.mark.parametrize(
    ("library", "cause"),
    [
        ("libother.so", "ROCm is not installed"),
        ("libamdhip64.so.5", "HIP 5 is too old"),
        ("libamdhip64.so.7", "this HIP lacks hipInit"),
    ],
)
def test_an_unusable_rocm_is_explained(program, tmp_path, library, cause):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / library).symlink_to(host_library(source_file("int nothing;", "empty.c")))
    assert_refused(run(*launcher(GPU), program, "buses", env={"ROCM_PATH": tmp_path}), cause)


def test_an_unsupported_gpu_is_named(program):
    result = run(*launcher(GPU), program, "buses", env={"HSA_OVERRIDE_GFX_VERSION": "10.1.0"})
    assert_refused(result, "gfx1010, which is not supported")


def test_lack_of_permission_is_explained(monkeypatch):
    # No file denies root, as whom tests may run.
    monkeypatch.setattr(os, "access", lambda _, mode: mode == os.F_OK)
    with pytest.raises(Unavailable, match=r"denies permission\n.*usermod -aG render"):
        rocm.BACKEND.describe()
