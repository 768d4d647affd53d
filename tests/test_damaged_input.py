"""Truncated, corrupt and hostile files get a message with an offset, and the rest is listed."""

import json
import re
import struct
import sys
import zipfile

import pytest

from tests.support.commands import ZLUDA, assert_passed, run
from tests.support.fatbins import entry, fatbin, ptx, two_kernels
from tests.support.toolkit import ROOT

FIRST, LAST = entry(ptx(first=""), compression="zstd"), entry(ptx(last=""), compression="lz4")


def dump_damaged(path):
    """The kernels that are still listed, by a process that may not use more than 400 MB."""
    result = run("prlimit", f"--as={400 << 20}", ZLUDA, "dump", "--json", path, timeout=30)
    assert result.returncode == 2
    assert re.match(rf"zluda: {re.escape(str(path))}\S*: offset 0x\w+: ", result.stderr)
    modules = [module for file in json.loads(result.stdout) for module in file["modules"]]
    return {k["name"] for m in modules for e in m["entries"] for k in e["kernels"] or ()}


def overwrite(data, offset, form, value):
    changed = bytearray(data)
    struct.pack_into(form, changed, offset, value)
    return bytes(changed)


DAMAGED_ENTRIES = {
    "huge payload": overwrite(entry(ptx()), 8, "<Q", 1 << 60),
    "empty header": overwrite(entry(ptx()), 4, "<I", 0),
    "zstd bomb": entry(ptx(), compression="zstd", size=1 << 40),
    "lz4 bomb": entry(ptx(), compression="lz4", size=1 << 30),
    "more than it claims": entry(b" " * (1 << 24), compression="zstd", size=100),
    "less than it claims": entry(ptx(), compression="lz4", size=1 << 20),
    "corrupt zstd": overwrite(entry(ptx(), compression="zstd"), 64, "<I", 0),
    "not ptx": entry(b"hello"),
    "not a cubin": entry(b"\x7fELF" + bytes(80), kind=2),
}


@pytest.mark.parametrize("damage", DAMAGED_ENTRIES)
def test_entries_around_a_damaged_one_are_listed(damage, tmp_path):
    (tmp_path / "x.fatbin").write_bytes(fatbin(FIRST, DAMAGED_ENTRIES[damage], LAST))
    assert dump_damaged(tmp_path / "x.fatbin") == {"first", "last"}


@pytest.mark.parametrize(
    ("offset", "form", "value"), [(0, "<I", 0), (8, "<Q", 1 << 62), (8, "<Q", 0)]
)
def test_entries_outlive_their_fatbin_header(offset, form, value, tmp_path):
    damaged = overwrite(fatbin(FIRST), offset, form, value)
    (tmp_path / "x.fatbin").write_bytes(damaged + fatbin(LAST))
    assert dump_damaged(tmp_path / "x.fatbin") == {"first", "last"}


def test_a_truncated_program_keeps_the_entries_before_the_cut(tmp_path):
    data = two_kernels().read_bytes()
    (tmp_path / "cut").write_bytes(data[: data.index(b"\x01\x00\x01\x01P\0\0\0") + 100])
    assert "plain" in dump_damaged(tmp_path / "cut")


def test_many_modest_bombs_share_one_budget(tmp_path):
    (tmp_path / "x.fatbin").write_bytes(fatbin(*[entry(bytes(1 << 26), compression="zstd")] * 200))
    result = run(ZLUDA, "dump", "--no-kernels", tmp_path / "x.fatbin")
    assert result.returncode == 2
    assert "over the limit" in result.stderr
    assert result.stdout.count("zstd") < 5


def test_a_name_that_would_demangle_to_gigabytes_stays_mangled(tmp_path):
    name = "_Z1f1AIiE" + "".join(f"S_IS{n}_S{n}_E" for n in "0123456789ABCDEFGHIJKLMNOPQRSTU")
    (tmp_path / "k.ptx").write_bytes(ptx(**{name: ""}))
    result = run("prlimit", f"--as={400 << 20}", ZLUDA, "dump", tmp_path / "k.ptx", timeout=30)
    assert name in result.stdout


def test_ptx_that_a_nul_cuts_short(tmp_path):
    (tmp_path / "k.ptx").write_bytes(ptx(first="") + b"\0" + ptx(last=""))
    assert dump_damaged(tmp_path / "k.ptx") == {"first"}


def test_a_file_of_nothing_but_headers(tmp_path):
    (tmp_path / "x.fatbin").write_bytes(fatbin(FIRST) + fatbin(entry(b"") * 1_000_000))
    assert dump_damaged(tmp_path / "x.fatbin") == {"first"}


def test_a_truncated_wheel(tmp_path):
    with zipfile.ZipFile(tmp_path / "x.whl", "w") as wheel:
        wheel.writestr("k.ptx", ptx())
    (tmp_path / "x.whl").write_bytes((tmp_path / "x.whl").read_bytes()[:-30])
    assert dump_damaged(tmp_path / "x.whl") == set()


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"", "empty"), (b"#!/bin/sh\n", "script"), (b"text", "not a")],
)
def test_what_is_no_binary_is_named_as_such(content, cause, tmp_path):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    for command in ("dump", "check"):
        result = run(ZLUDA, command, tmp_path / "file")
        assert result.returncode == 2
        assert cause in result.stderr


def test_names_stay_inside_the_folder_and_off_the_terminal(tmp_path):
    cubin = two_kernels("-cubin", "-lineinfo", "-arch=sm_86", name="lines.cubin").read_bytes()
    with zipfile.ZipFile(tmp_path / "x.whl", "w") as wheel:
        wheel.writestr("../../\x1b[2J\u202e.cubin", cubin.replace(b"plain", b"\x1b[2J\a"))
        wheel.writestr("/" + "é" * 300, ptx())
    result = run(ZLUDA, "dump", tmp_path / "x.whl", "-o", tmp_path / "a/out")
    assert r"\x1b[2J\x07" in result.stdout
    assert (result.stdout + result.stderr).replace("\n", "").isprintable()
    written = [path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".whl"]
    assert len(written) == 3
    assert all(path.parent == tmp_path / "a/out" and path.name.isprintable() for path in written)


@pytest.mark.parametrize(("kind", "count"), [("fatbins", 200), ("locator", 40)])
def test_fuzzing(kind, count, request):
    count *= 50 if request.config.getoption("--thorough") else 1
    command = sys.executable, "-m", "tests.fuzzing", kind, "0", str(count)
    assert_passed(run(*command, cwd=ROOT, env={"OPENBLAS_NUM_THREADS": "1"}, timeout=600))


def elf_with_sections(names, starts, size):
    """An object whose sections take their names from these places in `names`, and all overlap."""
    section = struct.Struct("<IIQQQQIIQQ")
    table = section.pack(0, 3, 0, 0, 64, len(names), 0, 0, 1, 0)
    table += b"".join(section.pack(start, 1, 0, 0, 64, size, 0, 0, 1, 0) for start in starts)
    fields = 1, 62, 1, 0, 0, 64 + len(names), 0, 64, 0, 0, 64, 1 + len(starts), 0
    return (
        b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack("<HHIQQQIHHHHHH", *fields) + names + table
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: elf_with_sections(b"x" * 1_000_000 + b"\0", range(60_000), 0), "repeat the same"),
        (lambda: elf_with_sections(b"\0.nv_fatbin\0", [1] * 1000, 0), "over 64 fatbin sections"),
    ],
    ids=["names", "sections"],
)
def test_tables_that_would_cost_the_square_of_their_size(content, cause, tmp_path):
    (tmp_path / "x.o").write_bytes(content())
    assert cause in run("prlimit", f"--as={400 << 20}", ZLUDA, "dump", tmp_path / "x.o").stderr
