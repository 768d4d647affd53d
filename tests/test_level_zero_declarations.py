"""Our declarations agree with Level Zero's headers, and the emulated driver enforces its rules."""

import re
import sys

import pytest

from runtime.backends.level_zero import api, structures
from runtime.native import Record
from tests.emulation.level_zero import install_headers
from tests.support.commands import run
from tests.support.emulation import emulate
from tests.support.toolkit import ROOT, host_library, source_file

RECORDS = [kind for kind in Record.__subclasses__() if kind.__module__ == structures.__name__]


@pytest.fixture(scope="module")
def header():
    return re.sub(r"//.*", "", (install_headers() / "level_zero/ze_api.h").read_text())


def assert_in_c(conditions):
    lines = ["#include <stddef.h>", "#include <level_zero/ze_api.h>"]
    lines += [f'_Static_assert({condition}, "");' for condition in conditions]
    host_library(source_file("\n".join(lines), "declarations.c"), f"-I{install_headers()}")


def test_functions_exist(header):
    declared = re.findall(r"ZE_APICALL\s+(\w+)\(", header)
    assert {call.symbol for call in api.Call} <= set(declared)


def test_numbers_and_names(header):
    numbers = {
        name: value
        for name, value in vars(api).items()
        if re.search("_FLAG_|_MODE_|_TYPE_|_FORMAT_|_VERSION_|_ATTRIBUTE_", name)
    }
    numbers |= {f"RESULT_{it.name}": it.value for it in api.Result}
    numbers |= {f"STRUCTURE_TYPE_{it.name}": it.value for it in api.StructureType}
    assert_in_c(f"ZE_{name} == {value}" for name, value in numbers.items())
    assert f'"{api.MAPPING_EXTENSION}"' in header


def test_layouts(header):
    conditions = []
    for kind in RECORDS:
        name = "ze" + re.sub("[A-Z]", r"_\g<0>", kind.__name__).lower() + "_t"
        body = re.search(rf"struct _{name}\s*\{{(.*?)\}}", header, re.DOTALL)[1]
        fields = re.findall(r"(\w+)(?:\[\w+\])?;", body)
        for (ours, _), theirs in zip(kind._fields_, fields, strict=True):
            assert ours.replace("_", "") == re.sub("^p(?=[A-Z])", "", theirs).lower()
            place = getattr(kind, ours)
            conditions.append(f"offsetof({name}, {theirs}) == {place.offset}")
            conditions.append(f"sizeof((({name} *)0)->{theirs}) == {place.size}")
    assert_in_c(conditions)


@pytest.mark.parametrize(
    ("mistake", "answer"),
    [
        ("wrong_structure_type", "ZE_RESULT_ERROR_INVALID_ARGUMENT"),
        ("allocate_over_the_limit", "ZE_RESULT_ERROR_UNSUPPORTED_SIZE"),
        ("free_memory_in_use", "destroyed while in use"),
        ("reset_an_awaited_event", "an event was reset while"),
        ("share_a_list", "two threads used one list"),
        ("launch_without_indirect_access", "memory that is evicted"),
    ],
)
def test_the_emulated_driver_notices(mistake, answer):
    script = ROOT / "tests/fixtures/level_zero_mistakes.py"
    assert answer in run(*emulate("level-zero"), sys.executable, script, mistake).stderr
