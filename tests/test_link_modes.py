"""One program reaches the runtime however it is linked, loaded and started."""

import shlex
import sys

import pytest

from tests import subjects
from tests.subjects import SHARED, STRIPPED, real_cudart
from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import TOOLKITS

VERSIONS = {11: 11080, 12: 12090, 13: 13000}
NO_PIE = ("-Xcompiler", "-no-pie")


def output(*command, **options):
    result = run(ZLUDA_RUN, *command, **options)
    assert_passed(result)
    assert result.stderr == ""
    return result.stdout.splitlines()


@pytest.mark.parametrize("cuda", [12, 13])
@pytest.mark.parametrize(
    "flags",
    [(), STRIPPED, NO_PIE, (*NO_PIE, *STRIPPED), ("-Xlinker", "--discard-all")],
    ids=["default", "stripped", "no-pie", "no-pie-stripped", "no-local-symbols"],
)
def test_static_cudart(cuda, flags):
    lines = output(subjects.program(*flags, cuda=cuda), "squares", "version", "look-alike")
    assert lines == ["squares 0", f"version {VERSIONS[cuda]}", "look-alike 42"]


@pytest.mark.parametrize("cuda", [11, 12, 13])
def test_shared_cudart_that_is_missing(cuda):
    program = subjects.program(*SHARED, cuda=cuda)
    assert output(program, "squares") == ["squares 0"]


@pytest.mark.parametrize("cuda", [11, 12, 13])
def test_shared_cudart_that_is_present(cuda):
    lines = output(subjects.program(*real_cudart(cuda), cuda=cuda), "squares", "version")
    assert lines == ["squares 0", f"version {VERSIONS[cuda]}"]


@pytest.mark.parametrize("cuda", [12, 13])
@pytest.mark.parametrize("flags", [STRIPPED, SHARED], ids=["static", "shared"])
def test_library_that_calls_from_its_constructor(cuda, flags):
    library = subjects.library(*flags, cuda=cuda)
    for command in [subjects.linked_to(library)], [subjects.opener(), f"open={library}"]:
        lines = output(*command, "at-load", "squares", env={"CALL_AT_LOAD": "1"})
        assert lines == ["at-load 0", "squares 0"]


def test_two_versions_of_cudart_in_one_process():
    old, new = (subjects.library(*STRIPPED, cuda=cuda) for cuda in (12, 13))
    lines = output(subjects.opener(), f"open={old}", "squares", f"open={new}", "squares")
    assert lines == ["squares 0"] * 2


def test_library_that_is_closed_and_opened_again():
    again = [f"open={subjects.library(*STRIPPED)}", "squares", "close"] * 2
    assert output(subjects.opener(), *again) == ["squares 0"] * 2


def test_dlopen_still_searches_the_callers_own_path():
    opener = subjects.opener(*subjects.search_path(subjects.library(*STRIPPED).parent))
    assert output(opener, "open=libsquares.so", "squares") == ["squares 0"]


def test_attach_borrows_only_the_thread_that_opens_the_library():
    words = [f"open-in-thread={subjects.library()}", "squares"]
    assert output(subjects.opener(), *words) == ["woken 1", "squares 0"]


def test_library_opened_in_a_forked_child_after_the_attach():
    words = ["open=libm.so.6", "fork", f"open={subjects.library()}", "squares"]
    assert output(subjects.opener(), *words) == ["squares 0"]


def test_child_forked_before_the_first_call():
    assert output(subjects.program(), "fork", "squares") == ["squares 0"]


def test_program_under_address_sanitizer():
    opener = subjects.opener("-Xcompiler", "-fsanitize=address")
    words = [f"open={subjects.library()}", "squares"]
    assert output(opener, *words) == ["squares 0"]


def test_linked_driver():
    assert output(subjects.driver_program("-DLINKED", "-lcuda")) == ["driver 42"]


@pytest.mark.parametrize("name", ["libcuda.so.1", "libcuda.so"])
def test_opened_driver(name):
    assert output(subjects.driver_program(), name) == ["driver 42"]


def test_real_driver_opened_by_its_path():
    program, driver = subjects.driver_program(), subjects.other_driver()
    assert run(program, driver).stdout == "driver 41\n"
    assert output(program, driver) == ["driver 42"]


@pytest.mark.parametrize("library_path", ["", "/nonexistent", TOOLKITS[13].libraries])
def test_script_that_replaces_the_library_path(library_path, tmp_path):
    static, shared = (shlex.quote(str(subjects.program(*flags))) for flags in ((), SHARED))
    script = tmp_path / "start it"
    setting = f"export LD_LIBRARY_PATH={shlex.quote(str(library_path))}"
    script.write_text(f"#!/bin/sh\n{setting}\n{static} squares | cat\nexec {shared} squares\n")
    script.chmod(0o755)
    assert output(script) == ["squares 0"] * 2


def test_python_program_with_threads_and_children():
    script = """
import ctypes, subprocess, sys
from concurrent.futures import ThreadPoolExecutor
library = ctypes.PyDLL(sys.argv[1])  # Its calls keep this interpreter's GIL.
print(list(ThreadPoolExecutor(4).map(lambda _: library.squares(), range(8))), flush=True)
subprocess.run([sys.argv[2], "squares"], check=True)
"""
    lines = output(sys.executable, "-c", script, subjects.library(*STRIPPED), subjects.program())
    assert lines == [str([0] * 8), "squares 0"]
