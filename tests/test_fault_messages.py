"""A kernel's fault names its thread and source line, and `--check-memory` finds a stray access."""

import re

import pytest

from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import PROGRAMS, ROOT, build

SOURCE = ROOT / "tests/fixtures/stray_accesses.cu"
CULPRIT = "block (5, 0, 0), thread (3, 6, 0)"
STRAYS = {
    "past": "write of 4 bytes at #, reaching 16 bytes past the allocation of 400 bytes at #",
    "before": "read of 4 bytes at #, 8 bytes before the allocation of 400 bytes at #",
    "freed": "write of 4 bytes at #, 8 bytes into the freed allocation of 400 bytes at #",
    "host": "read of 4 bytes at #, outside device memory",
    "shared": "write of 4 bytes at offset 64 of shared memory, where the block has 64 bytes",
    "variable": "write of 4 bytes at #, reaching 4 bytes past the allocation of 40 bytes at #",
    "heap": "write of 1 bytes at #, reaching 1 bytes past the allocation of 21 bytes at #",
    "far": "write of 4 bytes at #, reaching \\d+ bytes past the allocation of \\d+ bytes at #",
}


def fail(case, *options):
    """The error code, and the message from its source line on."""
    result = run(ZLUDA_RUN, *options, build(SOURCE, flags=["-lineinfo"]), case)
    lines = SOURCE.read_text().splitlines()
    (line,) = [n for n, text in enumerate(lines, 1) if case in text.partition("; //")[2].split()]
    before, _, message = result.stderr.partition(f"{SOURCE.name}:{line} failed in ")
    assert before.startswith("zluda: kernel ") and message, result.stderr
    return int(result.stdout), re.sub("0x[0-9a-f]+", "#", message.splitlines()[0])


def test_a_wild_store_names_its_thread():
    assert fail("far") == (700, f"{CULPRIT}: illegal memory access at #")


def test_a_trap_names_its_thread():
    assert fail("trap") == (719, f"{CULPRIT}: it trapped")


@pytest.mark.parametrize("case", STRAYS)
def test_a_stray_access_is_placed(case):
    code, message = fail(case, "--check-memory")
    place, cause = message.split(": ")
    assert code == 700
    assert place == ("block (0, 0, 0), thread (0, 0, 0)" if case == "freed" else CULPRIT)
    assert re.fullmatch(STRAYS[case], cause)


@pytest.mark.parametrize(
    "name", ["memory_generic_pointers", "memory_host_visible", "device_malloc", "texture_formats"]
)
def test_a_right_program_passes_the_checks(name):
    assert_passed(run(ZLUDA_RUN, "--check-memory", build(PROGRAMS / f"{name}.cu")))


def test_only_the_cpu_checks_memory():
    result = run(ZLUDA_RUN, "--check-memory", "--backend", "rocm", "true")
    assert result.returncode == 2 and "works on the CPU" in result.stderr
