"""`zluda-run` leaves a program its own manners, and says clearly what keeps it from running."""

import os
import pty
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests import subjects
from tests.subjects import SHARED, STRIPPED
from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import ROOT

INSUFFICIENT_DRIVER = 35

# Runs its arguments with one system call (by number) made to fail or to kill, as containers do.
FILTERED = """
import ctypes, os, struct, sys
call, action = map(int, sys.argv[1:3])
rules = [(0x20, 0, 0, 0), (0x15, 0, 1, call), (6, 0, 0, action), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
prctl, word = ctypes.CDLL(None).prctl, ctypes.c_long
assert prctl(38, word(1), word(0), word(0), word(0)) == 0
assert prctl(22, word(2), struct.pack("HP", len(rules), ctypes.addressof(code))) == 0
os.execv(sys.argv[3], sys.argv[3:])
"""
WITHOUT_PTRACE = (sys.executable, "-c", FILTERED, "101", str(0x50001))

# Runs its arguments as a debugger would, passing every signal on.
TRACING = """
import ctypes, os, signal, sys
ptrace, word = ctypes.CDLL(None).ptrace, ctypes.c_long
if not (child := os.fork()):
    ptrace(0, 0, word(0), word(0))
    os.execv(sys.argv[1], sys.argv[1:])
while os.WIFSTOPPED(status := os.waitpid(child, 0)[1]):
    number = os.WSTOPSIG(status)
    ptrace(7, child, word(0), word(0 if number == signal.SIGTRAP else number))
sys.exit(os.waitstatus_to_exitcode(status))
"""


def one_message(result):
    assert result.stderr.count("zluda: ") == 1
    assert "Traceback" not in result.stderr
    return result.stderr


def test_arguments_and_input_are_the_programs_own():
    script = 'printf "[%s]" "$@"; cat'
    result = run(ZLUDA_RUN, "sh", "-c", script, "sh", "--trace", "", "é b", stdin="typed")
    assert result.stdout == "[--trace][][é b]typed"


def test_environment_gains_only_the_gate():
    given = [
        "env",
        "-i",
        "LANG=C",
        "ODD=a=b\nc",
        f"ZLUDA_CACHE_DIR={os.environ['ZLUDA_CACHE_DIR']}",
    ]
    seen = run(*given, ZLUDA_RUN, "/usr/bin/env", "-0").stdout.split("\0")[:-1]
    assert [entry for entry in seen if not entry.startswith("LD_")] == given[2:]


def test_libc_knows_the_program_after_the_attach():
    result = run(ZLUDA_RUN, subjects.program(), "name", "getenv=WORD", env={"WORD": "kept"})
    assert result.stdout == "caller\nkept\n"


def test_exit_status():
    assert run(ZLUDA_RUN, subjects.program(), "squares", "exit=7").returncode == 7


@pytest.mark.parametrize("name", ["SIGSEGV", "SIGABRT", "SIGTRAP", "SIGPIPE", "SIGINT"])
def test_death_by_signal(name, tmp_path):
    number = signal.Signals[name]
    result = run(ZLUDA_RUN, subjects.program(), "squares", f"raise={number:d}", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (-number, "squares 0\n")


def test_our_threads_take_no_signal_that_the_program_waits_for():
    result = run(ZLUDA_RUN, subjects.program(), "squares", "sigwait")
    assert result.stdout == f"squares 0\nsignal {signal.SIGTERM:d}\n"


def test_frida_leaves_no_thread_in_the_program_and_no_descriptor_in_its_children():
    script = """
import ctypes, os, time
while len(os.listdir("/proc/self/task")) > 1: time.sleep(0.01)
os.system("exec ls /proc/self/fd")
"""
    assert run(ZLUDA_RUN, sys.executable, "-c", script, timeout=20).stdout.split() == list("0123")
    words = ["open=libm.so.6", "end-main-thread"]
    assert run(ZLUDA_RUN, subjects.opener(), *words, timeout=20).stdout == "flushed\n"


def test_control_c_on_a_terminal():
    controller, terminal = pty.openpty()
    command = ["setsid", "--ctty", ZLUDA_RUN, subjects.program(), "squares", "pause"]
    with subprocess.Popen(command, stdin=terminal, stdout=subprocess.PIPE, text=True) as process:
        assert [process.stdout.readline() for _ in range(2)] == ["squares 0\n", "paused\n"]
        os.write(controller, b"\x03")
        assert process.wait(30) == -signal.SIGINT
    os.close(controller)
    os.close(terminal)


def test_helpers_are_not_the_programs_children():
    words = ["watch-children", f"open={subjects.library()}", "squares", "children"]
    assert run(ZLUDA_RUN, subjects.opener(), *words).stdout == "squares 0\nchildren 0 -1\n"


def test_program_with_closed_streams_and_ignored_children():
    script = 'trap "" CHLD; exec "$@" squares exit=7 <&- 2>&-'
    result = run(ZLUDA_RUN, "bash", "-c", script, "bash", subjects.program())
    assert (result.returncode, result.stdout) == (7, "squares 0\n")


def test_nothing_is_left_behind(tmp_path):
    """The test's own child adopts every orphan, and ends only when the last of them has."""
    adopter = """
import ctypes, os, subprocess, sys
ctypes.CDLL(None).prctl(36, ctypes.c_long(1))
subprocess.run(sys.argv[1:], check=True)
try:
    while True: os.wait()
except ChildProcessError: pass
"""
    command = [sys.executable, "-c", adopter, ZLUDA_RUN, subjects.program(), "squares"]
    assert_passed(run(*command, env={"TMPDIR": tmp_path, "HOME": tmp_path}, timeout=30))
    assert list(tmp_path.iterdir()) == []


def test_the_attacher_cannot_connect():
    script = """
import socket
from interceptor.isolation import deny_connections
with socket.create_server(("127.0.0.1", 0)) as ours:
    deny_connections()
    print(socket.socket().connect_ex(ours.getsockname()))
"""
    assert run(sys.executable, "-c", script, cwd=ROOT).stdout == "13\n"


def test_users_modules_and_python_settings_do_not_reach_the_runtime(tmp_path):
    (tmp_path / "runtime").mkdir()
    for name in ("hooks.py", "runtime/__init__.py", "interceptor.py"):
        (tmp_path / name).write_text("raise SystemExit('the user module was imported')")
    program = ["env", "PYTHONHOME=/nonexistent", subjects.program(*STRIPPED), "squares"]
    result = run(ZLUDA_RUN, *program, env={"PYTHONPATH": tmp_path}, cwd=tmp_path)
    assert (result.stdout, result.stderr) == ("squares 0\n", "")


def test_first_runs_at_once_with_an_odd_cache_path(tmp_path):
    settings = {"ZLUDA_CACHE_DIR": tmp_path / "mon répertoire", "LC_ALL": "C"}
    programs = [subjects.program(), subjects.program(*SHARED), subjects.program()]
    with ThreadPoolExecutor(3) as pool:
        results = pool.map(lambda each: run(ZLUDA_RUN, each, "squares", env=settings), programs)
    assert [(each.stdout, each.stderr) for each in results] == [("squares 0\n", "")] * 3


@pytest.mark.parametrize(
    ("content", "mode", "status", "cause"),
    [
        (None, 0, 127, "no such file"),
        (b"#!/bin/sh\n", 0o644, 126, "chmod +x"),
        (b"#!/bin/sh\r\n", 0o755, 126, "Windows line break"),
        (b"MZ\x90\0\0", 0o755, 126, "not a program for Linux"),
    ],
)
def test_program_that_cannot_start(content, mode, status, cause, tmp_path):
    path = tmp_path / "app"
    if content:
        path.write_bytes(content)
        path.chmod(mode)
    result = run(ZLUDA_RUN, path)
    assert result.returncode == status
    assert cause in one_message(result)


def test_no_shared_libpython(tmp_path):
    script = """
import sys, sysconfig, zluda.run
sysconfig.get_config_vars()["LDVERSION"] = "3.99"
sys.exit(zluda.run.main(["true"]))
"""
    result = run(sys.executable, "-c", script, env={"ZLUDA_CACHE_DIR": tmp_path}, cwd=ROOT)
    assert result.returncode == 125
    assert "apt install libpython3.99" in one_message(result)


@pytest.mark.parametrize(
    ("wrapper", "cause"),
    [(WITHOUT_PTRACE, "ptrace is forbidden"), ((sys.executable, "-c", TRACING), "a debugger")],
    ids=["forbidden", "debugger"],
)
def test_without_ptrace(wrapper, cause):
    library = f"open={subjects.library()}"
    for command in [subjects.program()], [subjects.opener(), library]:
        result = run(*wrapper, ZLUDA_RUN, *command, "squares", "squares")
        assert result.stdout == f"squares {INSUFFICIENT_DRIVER}\n" * 2
        assert cause in one_message(result)
    # Neither a program without CUDA nor one that has only stand-ins needs the attach.
    for command in [subjects.opener(), "open=libm.so.6"], [subjects.program(*SHARED), "squares"]:
        result = run(*wrapper, ZLUDA_RUN, *command)
        assert (result.returncode, result.stderr) == (0, "")


def altered_copy(original: Path, folder: Path, old: bytes, new: bytes) -> Path:
    data = original.read_bytes()
    assert old in data
    copy = folder / original.name
    copy.write_bytes(data.replace(old, new))
    copy.chmod(0o755)
    return copy


def test_cudart_with_an_unknown_layout(tmp_path):
    stripped = subjects.program(*STRIPPED)
    program = altered_copy(stripped, tmp_path, b"__cudaInitModule\0", b"__cudaInitOthers\0")
    result = run(ZLUDA_RUN, program, "squares")
    assert result.stdout == f"squares {INSUFFICIENT_DRIVER}\n"
    assert f"cannot take over the CUDA runtime in {program}" in one_message(result)


def test_function_that_is_newer_than_the_table(tmp_path):
    program = altered_copy(subjects.program(*STRIPPED), tmp_path, b"cudaFree\0", b"cudaNext\0")
    result = run(ZLUDA_RUN, program, "squares")
    assert "cudaNext is not implemented" in one_message(result)
    assert "is 801" in result.stderr
