"""`zluda dump` on every kind of input, against cuobjdump where that can say."""

import json
import re
import shutil
import struct
import zipfile

import pytest

from tests.support.commands import ZLUDA, assert_passed, run
from tests.support.fatbins import SCALE, entry, fatbin, ptx, two_kernels
from tests.support.toolkit import CUOBJDUMP

SEVERAL_TARGETS = ("-gencode=arch=compute_75,code=[sm_75,compute_75]", "-arch=sm_90a")


def dump(*arguments):
    result = run(ZLUDA, "dump", "--json", *arguments)
    assert_passed(result)
    return json.loads(result.stdout)


def entries(files):
    return [entry for file in files for module in file["modules"] for entry in module["entries"]]


def kernel_names(files):
    return {kernel["demangled"] for entry in entries(files) for kernel in entry["kernels"]}


def extracted(folder, suffix):
    contents = (path.read_bytes() for path in folder.glob(f"*.{suffix}"))
    if suffix == "ptx":
        contents = (re.sub(rb"//[^\n]*|\s", b"", text) for text in contents)
    return sorted(contents)


@pytest.mark.parametrize(
    ("mode", "compression"), [("none", "none"), ("speed", "lz4"), ("size", "zstd")]
)
def test_extracts_what_cuobjdump_does(mode, compression, tmp_path):
    library = two_kernels("-c", f"--compress-mode={mode}", *SEVERAL_TARGETS, name="several.o")
    files = dump(library, "-o", tmp_path / "ours")
    assert {e["compression"] for e in entries(files) if e["kind"] == "ptx"} == {compression}
    assert {e["target"] for e in entries(files)} == {"sm_75", "sm_90", "sm_90a"}
    for option in ("-xptx", "-xelf"):
        assert_passed(run(CUOBJDUMP, option, "all", library, cwd=tmp_path))
    for suffix in ("ptx", "cubin"):
        assert extracted(tmp_path / "ours", suffix) == extracted(tmp_path, suffix) != []


def test_describes_kernels_from_ptx_and_from_cubins():
    program = two_kernels()
    usage = run(CUOBJDUMP, "-res-usage", program).stdout
    registers = int(re.search(r"Function _Z5scale\S*\s+REG:(\d+)", usage)[1])
    found = {e["kind"]: e for e in entries(dump(program, "--kernel", "scale<*>"))}
    for form in found.values():
        [kernel] = form["kernels"]
        assert kernel["demangled"] == SCALE
        assert [(p["offset"], p["size"]) for p in kernel["parameters"]] == [(0, 8), (8, 4), (12, 4)]
        assert kernel["shared_bytes"] == 512
    assert found["cubin"]["kernels"][0]["registers"] == registers
    assert found["ptx"]["ptx_version"] == "9.0"


def test_table_has_a_row_for_each_kernel_and_no_colour_in_a_pipe():
    result = run(ZLUDA, "dump", two_kernels())
    [row] = [line for line in result.stdout.splitlines() if SCALE in line]
    assert all(fact in row for fact in ("sm_75", "3 (16 B)", "512 B"))
    assert "\x1b" not in result.stdout


def test_a_pattern_that_matches_nothing_fails():
    result = run(ZLUDA, "dump", two_kernels(), "--kernel", "absent")
    assert (result.returncode, result.stdout) == (1, "")
    assert "absent" in result.stderr


def test_recovers_ptx_from_a_cubin_with_line_information(tmp_path):
    cubin = two_kernels("-cubin", "-lineinfo", "-arch=sm_86", name="lines.cubin")
    outer, inner = entries(dump(cubin, "-o", tmp_path))
    assert (outer["kind"], outer["target"]) == ("cubin", "sm_86")
    assert (inner["kind"], inner["embedded"]) == ("ptx", True)
    assert kernel_names(dump(inner["file"])) == {SCALE, "plain"}


def test_reads_archives_wheels_and_folders(tmp_path):
    folder = tmp_path / "año 1"
    folder.mkdir()
    member = shutil.copy(two_kernels("-c", name="object.o"), tmp_path / "a_long_member_name.o")
    assert_passed(run("ar", "rcs", folder / "lib.a", member))
    with zipfile.ZipFile(folder / "x.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.write(member, "x/_native.so")
        wheel.writestr("x/__init__.py", "")
    (folder / "bare.fatbin").write_bytes(fatbin(entry(ptx(first=""))))
    (folder / "link.fatbin").symlink_to("bare.fatbin")
    (folder / "notes.txt").write_text("no device code")
    assert {
        file["path"].removeprefix(f"{folder}/"): kernel_names([file]) for file in dump(folder)
    } == {
        "bare.fatbin": {"first"},
        "lib.a(a_long_member_name.o)": {SCALE, "plain"},
        "x.whl(x/_native.so)": {SCALE, "plain"},
    }


def test_reads_a_windows_executable(tmp_path):
    code = fatbin(entry(ptx(on_windows=""), compression="lz4"))
    headers = b"MZ".ljust(0x3C, b"\0") + struct.pack("<I4sHH12xH2x", 0x40, b"PE", 0x8664, 1, 240)
    headers += struct.pack("<H238x", 0x20B)  # The optional header of a 64-bit image.
    headers += struct.pack("<8sIIII16x", b".nv_fatb", len(code), 0x1000, len(code), 0x200)
    (tmp_path / "app.exe").write_bytes(headers.ljust(0x200, b"\0") + code)
    files = dump(tmp_path / "app.exe")
    assert (files[0]["format"], kernel_names(files)) == ("pe", {"on_windows"})


def test_finds_fatbins_among_ordinary_data(tmp_path):
    (tmp_path / "data").write_bytes(fatbin(entry(ptx(loose=""))))
    for host, beside in ((two_kernels(), {SCALE, "plain"}), ("/bin/true", set())):
        option = f"--add-section=.kernels={tmp_path}/data"
        assert_passed(run("objcopy", option, host, tmp_path / "app"))
        assert kernel_names(dump(tmp_path / "app")) == (beside or {"loose"})
        assert kernel_names(dump(tmp_path / "app", "--all")) == beside | {"loose"}


def test_ptx_as_an_editor_saves_it(tmp_path):
    (tmp_path / "k.ptx").write_bytes(b"\xef\xbb\xbf" + ptx("sm_90a").replace(b"\n", b"\r\n"))
    [found] = entries(dump(tmp_path / "k.ptx"))
    assert (found["target"], found["ptx_version"]) == ("sm_90a", "8.8")
    assert [kernel["name"] for kernel in found["kernels"]] == ["only"]


def test_files_of_one_name_do_not_overwrite_each_other(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "k.fatbin").write_bytes(fatbin(entry(ptx(**{name: ""})), entry(ptx())))
    dump(tmp_path / "a", tmp_path / "b", "-o", tmp_path / "out")
    assert len(extracted(tmp_path / "out", "ptx")) == 4


@pytest.mark.parametrize(
    ("stage", "mark"), [("ptx", "st.u32"), ("ir", "store"), ("llvm", "define"), ("asm", "ret")]
)
def test_shows_a_kernel_at_each_stage(stage, mark, tmp_path):
    (tmp_path / "k.ptx").write_bytes(ptx(wanted="", other=""))
    result = run(ZLUDA, "dump", tmp_path / "k.ptx", "--kernel", "wanted", "--show", stage)
    assert_passed(result)
    assert mark in result.stdout.lower()
    assert "other" not in result.stdout
