"""docs/api-coverage.md says what the API table and the test programs do."""

import re

import pytest

from tests.api_coverage import PAGE, measure, page, recorded
from tests.support.toolkit import PROGRAMS

PROOFS = recorded()
# The others take minutes, and are measured under --thorough.
SAMPLE = "api_virtual_memory"


def test_the_page_is_current():
    assert PAGE.read_text() == page(PROOFS)


def test_enough_functions_are_shown_to_work():
    runtime, driver = map(int, re.findall(r"Shown to work: (\d+)", PAGE.read_text()))
    assert runtime >= 220 and driver >= 270


@pytest.mark.parametrize("program", PROOFS)
def test_a_program_still_names_its_functions(program):
    files = PROGRAMS / f"{program}.cu", *PROGRAMS.glob("*.h")
    text = "".join(file.read_text() for file in files)
    text = text.replace("cudaMallocHost(", "cudaMallocHost cudaHostAlloc(")  # As its template does.
    stems = {re.sub("^cuda|^cu|C$", "", name) for name in PROOFS[program]}
    assert [stem for stem in stems if stem not in text] == []


def pytest_generate_tests(metafunc):
    if "measured" in metafunc.fixturenames:
        thorough = metafunc.config.getoption("--thorough")
        metafunc.parametrize("measured", PROOFS if thorough else [SAMPLE])


def test_a_program_fails_without_each_of_its_functions(measured):
    others = {name for program in PROOFS.keys() - {measured} for name in PROOFS[program]}
    assert set(measure(measured, known=others)) >= set(PROOFS[measured])
