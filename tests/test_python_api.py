"""The functions of `zluda`."""

from pathlib import Path

import pytest

import zluda
from tests.support.fatbins import UNSUPPORTED, entry, fatbin, ptx

TEXT = ptx(good="", bad=UNSUPPORTED)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "k.fatbin").write_bytes(fatbin(entry(TEXT, compression="lz4")))
    return tmp_path / "k.fatbin"


def test_dump_gives_entries_kernels_and_contents(path):
    found, absent = zluda.dump(path, "absent", contents=True)
    [only] = found.modules[0].entries
    assert (only.target, only.compression, only.content) == ("sm_80", "lz4", TEXT)
    assert [kernel.name for kernel in only.kernels] == ["good", "bad"]
    assert only.kernels[0].parameters == [zluda.reports.Parameter(0, 8)]
    assert absent.problems == ["No such file or directory"]


def test_check_and_compile_name_the_same_kernel(path, tmp_path):
    verdict, compilation = zluda.check(path), zluda.compile(path, output=tmp_path / "out")
    assert not verdict.will_run
    assert verdict.findings == compilation.findings
    assert [subject.name for subject in verdict.findings[0].subjects] == ["bad"]
    [binary] = map(Path, compilation.files)
    assert binary.name.startswith("good") and binary.stat().st_size


def test_devices_include_the_cpu():
    assert "cpu" in [device.target for backend in zluda.devices() for device in backend.devices]


def test_a_bad_argument_is_raised_in_the_caller(path):
    with pytest.raises(zluda.UsageError, match="z80"):
        zluda.compile(path, target="z80")
