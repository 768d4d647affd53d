"""Builds and runs every self-checking program in tests/programs (see docs/testing.md)."""

import re
import shlex

import pytest

from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import PROGRAMS, build, directive

SOURCES = sorted(PROGRAMS.glob("*.cu"))
# What these check does not depend on the vector width.
HOST_SIDE = ("api_", "library_blas", "library_nvml", "library_rand")


def check_program(source, launcher, env=None, timeout=120, thorough=False):
    program = build(source)
    cases = (thorough and directive(source, "thorough cases")) or directive(source, "cases")
    for arguments in cases.split("|"):
        result = run(*launcher, program, *shlex.split(arguments), env=env, timeout=timeout)
        assert_passed(result)
        assert re.search(directive(source, "stdout"), result.stdout, re.DOTALL), result.stdout
        if launcher:
            expected = directive(source, "stderr") or r"\A\Z"
            assert re.search(expected, result.stderr, re.DOTALL), result.stderr


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_program(source, request):
    if not request.config.getoption("--native"):
        check_program(source, [ZLUDA_RUN], thorough=request.config.getoption("--thorough"))
    elif reason := directive(source, "not native"):
        pytest.skip(reason)
    else:
        check_program(source, [], thorough=True)


@pytest.mark.parametrize(
    "source",
    [source for source in SOURCES if not source.name.startswith(HOST_SIDE)],
    ids=lambda source: source.stem,
)
def test_program_on_avx2(source, request):
    if request.config.getoption("--native"):
        pytest.skip("a GPU has no AVX2")
    check_program(source, [ZLUDA_RUN], {"ZLUDA_CPU_ISA": "avx2"})
