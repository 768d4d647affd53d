"""The user's environment breaks neither us nor the program, and children keep what they need."""

import os
import sys

import pytest

from tests import subjects
from tests.subjects import SHARED, STRIPPED
from tests.support.commands import ZLUDA_RUN, run

WAYS_TO_START = """execv execve execvp execvpe fexecve execl execlp execle posix_spawn posix_spawnp
system popen"""


@pytest.mark.parametrize("way", WAYS_TO_START.split())
def test_a_child_with_no_environment_and_no_descriptors_keeps_the_gate_and_the_settings(way):
    script = 'echo "$ZLUDA_COMPUTE_CAPABILITY$HOME"; grep -qs libzluda /proc/self/maps && echo gate'
    launcher = ZLUDA_RUN, "--compute-capability", "7.5"
    result = run(*launcher, subjects.opener(), f"start-bare={way}", env={"SCRIPT": script})
    assert (result.stdout, result.stderr) == ("7.5\ngate\n", "")


@pytest.mark.parametrize("flags", [(), SHARED], ids=["static", "shared"])
def test_such_a_child_runs_kernels_from_the_same_cache(flags, tmp_path):
    script = f"HOME='{tmp_path}' ZLUDA_CACHE_DIR= '{subjects.program(*flags)}' squares"
    words = "squares", "start-bare=system"
    result = run(ZLUDA_RUN, subjects.program(), *words, env={"SCRIPT": script})
    assert (result.stdout, result.stderr) == ("squares 0\n" * 2, "")
    assert list(tmp_path.iterdir()) == []


def test_a_replaced_preload_gains_the_gate_and_an_empty_one_does_not():
    script = "LD_PRELOAD=libm.so.6 printenv LD_PRELOAD; LD_PRELOAD= printenv LD_PRELOAD"
    assert run(ZLUDA_RUN, "sh", "-c", script).stdout == "libm.so.6:libzluda_preload.so\n\n"


def test_the_users_own_preload_and_library_path_reach_the_program(tmp_path):
    (tmp_path / "libmine.so").symlink_to(subjects.library(*STRIPPED))
    settings = {"LD_PRELOAD": "libm.so.6", "LD_LIBRARY_PATH": tmp_path}
    words = "getenv=LD_PRELOAD", "open=libmine.so", "squares"
    preload, outcome = run(ZLUDA_RUN, subjects.opener(), *words, env=settings).stdout.splitlines()
    assert (preload.split(":")[0], outcome) == ("libm.so.6", "squares 0")


def test_libraries_and_modules_of_the_programs_do_not_reach_our_helpers(tmp_path):
    """A copy of the program needs the locator, and a kernel that nobody has seen the translator."""
    (tmp_path / "runtime").mkdir()
    for name in ("hooks.py", "runtime/__init__.py", "interceptor.py", "numpy.py", "llvmlite.py"):
        (tmp_path / name).write_text("raise SystemExit('the user module was imported')")
    python = f"libpython{sys.version_info.major}.{sys.version_info.minor}.so.1.0"
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / python).write_text("not a library")
    theirs = "PYTHONHOME=/nonexistent", f"LD_LIBRARY_PATH={tmp_path}/lib"
    program = subjects.unseen_program(tmp_path / "mon répertoire")
    result = run(ZLUDA_RUN, "env", *theirs, program, "squares", env={"PYTHONPATH": tmp_path})
    assert (result.stdout, result.stderr) == ("squares 0\n", "")


def test_a_python_program_sees_its_own_settings(tmp_path):
    (tmp_path / "mine.py").write_text("import ctypes; print(ctypes.CDLL('libcuda.so.1').cuInit(0))")
    settings = {"PYTHONPATH": tmp_path, "PYTHONHOME": os.path.realpath(sys.base_prefix)}
    assert run(ZLUDA_RUN, sys.executable, "-m", "mine", env=settings).stdout == "0\n"


def test_a_preloaded_address_sanitizer_has_nothing_to_report():
    sanitizer = run("g++", "-print-file-name=libasan.so").stdout.strip()
    result = run(ZLUDA_RUN, subjects.program(), "squares", env={"LD_PRELOAD": sanitizer})
    assert (result.returncode, result.stdout, result.stderr) == (0, "squares 0\n", "")
