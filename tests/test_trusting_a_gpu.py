"""The self-test, `auto` and `--verify`, on a sound emulated GPU and on one with a planted flaw."""

import json
import re

import pytest

from tests.support.commands import ZLUDA, ZLUDA_RUN, assert_passed, run
from tests.support.emulation import emulate, emulate_altered, launcher
from tests.support.toolkit import ROOT, build

_FLAW = """
import numpy
from tests.emulation.amdgpu.table import BINARY, define
define("v_bcnt_u32_b32", BINARY, lambda a, b: numpy.minimum(numpy.bitwise_count(a), 16) + b)
"""
FLAWED = emulate_altered("gfx1100", _FLAW)
"""Its count of bits stops at 16."""
WHICH_BACKEND = [ZLUDA_RUN, "sh", "-c", "echo $ZLUDA_BACKEND"]


@pytest.fixture(scope="module")
def program():
    return build(ROOT / "tests/fixtures/verified.cu")


def test_auto_takes_a_gpu_that_has_passed_the_self_test():
    report = run(*emulate("gfx1201"), ZLUDA, "devices", "--self-test")
    assert_passed(report)
    assert re.search(r"rocm 0 \(.*gfx1201, HIP \d+\): (\d+) of \1 passed", report.stdout)
    chosen = run(*emulate("gfx1201"), *WHICH_BACKEND)
    assert (chosen.stdout, chosen.stderr) == ("rocm\n", "")


def test_auto_leaves_a_flawed_gpu_and_says_why():
    chosen = run(*FLAWED, *WHICH_BACKEND)
    assert chosen.stdout == "cpu\n"
    assert "not using --backend rocm: GPU 0 fails the self-test (integers)" in chosen.stderr


def test_auto_says_why_a_gpu_cannot_be_used(tmp_path):
    chosen = run(*emulate("gfx942"), *WHICH_BACKEND, env={"ROCM_PATH": tmp_path})
    assert chosen.stdout == "cpu\n"
    assert "ROCm is not installed" in chosen.stderr


def test_the_self_test_reports_in_json():
    result = run(ZLUDA, "devices", "--self-test", "--json")
    assert_passed(result)
    (cpu,) = [test for test in json.loads(result.stdout) if test["backend"] == "cpu"]
    assert cpu["results"] and not any(each["problem"] for each in cpu["results"])


def test_verify_is_quiet_about_right_kernels(program):
    result = run(*launcher("gfx1100", "--verify"), program)
    assert (result.returncode, result.stdout, result.stderr) == (0, "counted\n28\n", "")


def test_verify_names_the_wrong_kernel_and_leaves_its_result(program):
    result = run(*FLAWED, ZLUDA_RUN, "--backend", "rocm", "--verify", program)
    assert result.stdout == "counted\n16\n"
    assert re.fullmatch(
        r"zluda: verify: kernel count_bits\(Node\*\) differs .*, in launch 2\n"
        r"  buffer: 512 bytes at 0x\w+\n"
        r"  offset 88: GPU 0x00000010 \(16, .*\), CPU 0x0000001c \(28, .*\)\n",
        result.stderr,
    )


def test_verify_needs_a_gpu():
    result = run(ZLUDA_RUN, "--verify", "--backend", "cpu", "true")
    assert result.returncode == 2
    assert "this run has no GPU" in result.stderr
