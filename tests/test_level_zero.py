"""The level-zero back end's host side, on the real loader above an emulated GPU."""

import os
import re

import pytest

from runtime.backends.level_zero import system
from tests.support.commands import ZLUDA, ZLUDA_RUN, assert_passed, run
from tests.support.emulation import emulate, launcher
from tests.support.toolkit import ROOT, build, host_library, source_file

GPU = "level-zero"
LARGE_REGISTER_FILE = "-ze-opt-large-register-file"
WHICH_BACKEND = [ZLUDA_RUN, "sh", "-c", "echo $ZLUDA_BACKEND"]
COMMON_CASES = "two-devices", "buses", "trap", "small-copies"


@pytest.fixture
def case(tmp_path):
    """Runs a case of the fixtures. The result's `log` is what the driver was asked to do."""

    def run_case(name, quirks="", count=1, **env):
        fixture = "gpu_host" if name in COMMON_CASES else "level_zero_host"
        program, log = build(ROOT / f"tests/fixtures/{fixture}.cu"), tmp_path / "log"
        log.write_text("")
        env |= {"EMULATED_QUIRKS": quirks, "EMULATED_LOG": log}
        result = run(*launcher(GPU, count=count), program, name, env=env)
        assert_passed(result)
        result.log = log.read_text().splitlines()
        return result

    return run_case


def steps(result, kind):
    return [line for line in result.log if line.startswith(kind)]


@pytest.mark.parametrize(
    "name",
    ["large-block", "large-memory", "threads", "registered-neighbours"],
)
def test_case(case, name):
    result = case(name)
    assert (result.stdout, result.stderr) == ("", "")


@pytest.mark.parametrize("name", ["small-copies", "many-parameters", "elapsed-time"])
def test_case_on_a_gpu_that_lags_behind_the_host(case, name):
    assert case(name, "slow").stderr == ""


def test_an_event_is_recorded_again_while_in_use_and_its_points_are_reused(case):
    assert len(steps(case("turns"), "event pool")) == 1


def test_each_device_runs_kernels_and_copies_reach_the_other(case):
    assert case("two-devices", count=2).stderr == ""


@pytest.mark.parametrize(
    ("quirks", "listed", "buses"),
    [("", "2,0", "5 3"), ("", "", "error 100"), ("integrated-first", "0,1,2", "4 5 3")],
)
def test_discrete_gpus_come_first_and_cuda_visible_devices_chooses(case, quirks, listed, buses):
    result = case("buses", quirks, count=3, CUDA_VISIBLE_DEVICES=listed)
    assert (result.stdout.strip(), result.stderr) == (buses, "")


def test_a_kernel_that_spills_gets_the_large_register_file_where_its_block_fits(case):
    launches = steps(case("swap-twice", "spills"), "launch")
    assert [LARGE_REGISTER_FILE in line for line in launches] == [True, False]
    assert LARGE_REGISTER_FILE not in str(case("swap-twice").log)


def test_native_binaries_are_cached_for_each_driver_and_rebuilt_if_refused(case):
    def work(quirks="", version="101"):
        result = case("swap", quirks, EMULATED_VERSION=version)
        assert (result.stdout, result.stderr) == ("", "")
        return [line.split()[0] for line in steps(result, ("build", "load"))]

    assert work() == ["build"]
    assert work() == ["load"]
    assert work("bad-binaries") == ["load", "build"]
    assert work(version="102") == ["build"]


def test_doubles_are_emulated_where_the_compiler_can(case):
    result = case("doubles", "soft-fp64")
    assert (result.stdout, result.stderr) == ("", "")
    assert ["-ze-fp64-gen-emu" in line for line in steps(result, "launch")] == [True, False]


def test_doubles_are_refused_by_name_where_it_cannot_and_other_kernels_run(case):
    result = case("doubles", "no-fp64", EMULATED_VERSION="2")
    assert result.stdout == "error 801"
    assert re.match(
        r"zluda: cannot run kernel third\(double\*\)\n  it needs doubles", result.stderr
    )


@pytest.mark.parametrize(
    ("quirk", "log"),
    [("bad-build", "the compiler gave up"), ("silent-bad-build", "backend compiler failed")],
)
def test_a_failed_build_shows_its_log(case, quirk, log):
    result = case("swap", quirk, EMULATED_VERSION="3")
    assert result.stdout == "error 218"
    assert re.search(rf"kernel swap_neighbours.*{log}.*help: ", result.stderr, re.DOTALL)


def test_a_lost_device_is_a_failed_launch(case):
    result = case("swap", "hangs")
    assert result.stdout == "error 719"
    assert "Level Zero reports ZE_RESULT_ERROR_DEVICE_LOST" in result.stderr


@pytest.mark.parametrize("quirks", ["", "no-host-atomics"])
def test_a_trap_is_a_sticky_error_that_names_its_kernel(case, quirks):
    assert "kernel trap() failed: it trapped" in case("trap", quirks).stderr


@pytest.mark.parametrize("quirks", ["", "no-host-atomics"])
def test_each_message_is_printed_once(case, quirks):
    result = case("printing", quirks)
    assert (result.stdout, result.stderr) == ("0 0 1 1 2 2 ", "")


@pytest.mark.parametrize(("quirks", "migrates"), [("", False), ("no-host-atomics", True)])
def test_managed_memory_migrates_only_where_atomics_need_that(case, quirks, migrates):
    result = case("managed", quirks)
    assert result.stdout == f"129 {not migrates:d}"
    assert ("shared memory" in result.log) == migrates


def test_registering_memory_is_refused_by_name_if_the_driver_cannot(case):
    result = case("registered-neighbours", "no-mapping")
    assert result.stdout == "error 801"
    assert "registering host memory" in result.stderr


def test_auto_takes_the_gpu_once_it_has_passed_the_self_test():
    report = run(*emulate(GPU), ZLUDA, "devices", "--self-test")
    assert_passed(report)
    assert re.search(r"level-zero 0 \(.*spirv, Level Zero .*\): (\d+) of \1 passed", report.stdout)
    chosen = run(*emulate(GPU), *WHICH_BACKEND)
    assert (chosen.stdout, chosen.stderr) == ("level-zero\n", "")


def test_auto_says_why_it_leaves_the_gpu():
    chosen = run(*emulate(GPU), "env", "-u", "LD_LIBRARY_PATH", *WHICH_BACKEND)
    assert chosen.stdout == "cpu\n"
    assert "Level Zero is not installed" in chosen.stderr


def assert_refused(result, cause):
    assert result.stdout.strip() == "error 100"
    assert re.search(rf"{cause}.*\n  help: ", result.stderr), result.stderr


@pytest.mark.parametrize(
    ("quirk", "cause"),
    [
        ("no-device", "Level Zero has no driver for the GPU"),
        ("old", r"driver is too old \(Level Zero 1.3"),
        ("narrow", "Emulated Intel GPU 0 is not supported"),
    ],
)
def test_an_unusable_driver_is_explained(case, quirk, cause):
    assert_refused(case("buses", quirk), cause)


def count_devices(*before):
    program = build(ROOT / "tests/fixtures/gpu_host.cu")
    return run(*before, ZLUDA_RUN, "--backend", "level-zero", program, "buses")


def test_without_a_gpu_the_back_end_does_not_fall_back():
    assert_refused(count_devices(), "there is no Intel GPU")


def test_a_loader_that_is_too_old_or_damaged_is_explained(tmp_path):
    loader, there = tmp_path / system.LOADER, [*emulate(GPU), "env", f"LD_LIBRARY_PATH={tmp_path}"]
    loader.write_bytes(host_library(source_file("int zeInit;", "loader.c")).read_bytes())
    assert_refused(count_devices(*there), "loader is too old: it lacks zeDriverGet")
    loader.write_text("damaged")
    assert_refused(count_devices(*there), "cannot load Level Zero")


@pytest.mark.parametrize(
    ("allowed", "cure"), [((os.F_OK,), "usermod -aG render"), ((), "--device /dev/dri")]
)
def test_a_device_file_that_is_forbidden_or_absent_is_explained(monkeypatch, allowed, cure):
    # No file denies root, as whom tests may run.
    monkeypatch.setattr(system, "_device_files", lambda: {"/dev/dri/renderD128": 1})
    monkeypatch.setattr(os, "access", lambda _, mode: mode in allowed)
    assert cure in str(system.explain_absence("no driver", "install one"))
