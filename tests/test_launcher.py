"""`zluda-run` leaves a program its own manners, and says clearly what keeps it from running."""

import errno
import os
import pty
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from interceptor.errors import InterceptorError
from interceptor.private_python import find_installation
from tests import subjects
from tests.subjects import STRIPPED
from tests.support import tools
from tests.support.commands import ZLUDA_RUN, failing, run
from tests.support.toolkit import ROOT

INSUFFICIENT_DRIVER = 35
PTRACE = 101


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
    assert run(ZLUDA_RUN, sys.executable, "-c", script).stdout.split() == list("0123")
    words = ["open=libm.so.6", "end-main-thread"]
    assert run(ZLUDA_RUN, subjects.opener(), *words).stdout == "flushed\n"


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
    result = run(ZLUDA_RUN, "sh", "-c", 'exec "$0" squares exit=7 >&-', subjects.program())
    assert (result.returncode, result.stderr) == (7, "")


def test_the_attacher_cannot_connect():
    script = """
import socket
from interceptor.isolation import deny_connections
with socket.create_server(("127.0.0.1", 0)) as ours:
    deny_connections()
    print(socket.socket().connect_ex(ours.getsockname()))
"""
    assert run(sys.executable, "-c", script, cwd=ROOT).stdout == "13\n"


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


def test_a_python_without_its_shared_library_borrows_anothers(tmp_path):
    static = tmp_path / "python"
    static.write_text("""#!/bin/sh\necho '["3.99", [], "", []]'""")
    static.chmod(0o755)
    with pytest.raises(InterceptorError, match=r"apt install libpython3\.99"):
        find_installation(static, [static])
    assert find_installation(static, [static, sys.executable])[1].is_file()


def test_without_ptrace():
    launcher = *failing(PTRACE, errno.EPERM), ZLUDA_RUN
    library = f"open={subjects.library(*STRIPPED)}"
    for command in [subjects.program()], [subjects.opener(), library, "close", library]:
        result = run(*launcher, *command, "squares")
        assert (result.stdout, result.stderr) == ("squares 0\n", "")


def test_without_ptrace_a_module_that_cannot_be_patched_says_why(tmp_path):
    program = altered_copy(subjects.program(), tmp_path, b"__gmon_start__", b"__gmon_other__")
    result = run(*failing(PTRACE, errno.EPERM), ZLUDA_RUN, program, "squares", "squares")
    assert result.stdout == f"squares {INSUFFICIENT_DRIVER}\n" * 2
    assert "ptrace is forbidden" in one_message(result)


def test_a_debugger_stops_in_the_program_and_goes_on():
    steps = ("-ex", "break squares", "-ex", "run", "-ex", "backtrace", "-ex", "continue")
    debugger = tools.gdb(), "-nx", "-batch", *steps, "--args"
    said = run(ZLUDA_RUN, *debugger, subjects.program(), "squares").stdout
    assert re.search(r"#0 .* squares .*#\d .* main .*squares 0.*exited normally", said, re.DOTALL)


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
