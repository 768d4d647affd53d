"""The choice among a fatbin's entries, and the disk cache, with the translator in this process."""

import ctypes
import os
import struct

import pytest

from runtime import fingerprints
from runtime.backends.cpu.grid import ROWS
from runtime.translation import Failure, Image, TranslationFailure, Translator
from runtime.worker_client import WorkerLost
from tests.support.fatbins import UNSUPPORTED, entry, fatbin, ptx, two_kernels
from translator import worker

FINGERPRINT = "0" * 32


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ZLUDA_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def load(data, capability=86, ask=worker.answer, fingerprint=FINGERPRINT):
    return Translator(fingerprint, ask).load(Image.of(data, "app"), capability)


def ptx_entry(target, **bodies):
    number = target.rstrip("af")
    return entry(ptx(f"sm_{target}", **bodies), int(number), target[len(number) :], "zstd")


def no_translator(_):
    raise WorkerLost("there is none")


@pytest.mark.parametrize(
    ("targets", "capability", "chosen"),
    [
        (["52", "80", "75", "90"], 86, "80"),
        (["52", "80", "75", "90"], 75, "75"),
        (["120", "90"], 86, "90"),
        (["90", "90a"], 90, "90a"),
        (["90a", "90"], 86, "90"),
        (["80", "90a"], 100, "80"),
        (["90", "100f"], 103, "100f"),
        (["90", "100f"], 120, "90"),
    ],
)
def test_takes_the_ptx_that_a_device_would(targets, capability, chosen):
    image = fatbin(*(ptx_entry(target, **{f"for_{target}": ""}) for target in targets))
    assert list(load(image, capability).kernels) == [f"for_{chosen}"]


def test_falls_back_from_an_entry_that_cannot_be_read():
    image = fatbin(ptx_entry("75"), entry(b"not PTX", 80), entry(ptx(), 86, "", "lz4", size=9))
    assert load(image).record.target == 75


def test_a_kernel_falls_back_only_within_its_architecture():
    specific = ptx_entry("90a", k=UNSUPPORTED)
    assert load(fatbin(specific, ptx_entry("90", k="")), 90).kernel("k", "cpu", ROWS).binary
    with pytest.raises(TranslationFailure, match=r"help: run with --compute-capability 7\.5"):
        load(fatbin(specific, ptx_entry("75", k="")), 90).kernel("k", "cpu", ROWS)


def test_a_failure_names_the_kernel_the_line_and_the_instruction():
    text = ptx(_Z3badPi=UNSUPPORTED, good="")
    module = load(text)
    with pytest.raises(TranslationFailure) as caught:
        module.kernel("_Z3badPi", "cpu", ROWS)
    line = text.decode().splitlines().index(UNSUPPORTED) + 1
    assert caught.value.kind == Failure.INVALID_PTX
    assert str(caught.value).startswith(f"cannot run kernel bad(int*) from app\n  line {line}: ")
    assert "frobnicate" in str(caught.value)
    assert module.kernel("good", "cpu", ROWS).binary


def test_a_cubin_serves_only_if_it_holds_its_ptx():
    with_lines = two_kernels("-cubin", "-lineinfo", "-arch=sm_86", name="lines.cubin")
    assert "plain" in load(with_lines.read_bytes()).kernels
    without = with_lines.read_bytes().replace(b"debug_ptx_txt", b"debug_xxx_txt")
    with pytest.raises(TranslationFailure, match=r"(?s)no PTX.* sm_86\n  help: .*build") as caught:
        load(without)
    assert caught.value.kind == Failure.NO_PTX


def test_reads_each_form_of_image_from_memory():
    cubin = two_kernels("-cubin", "-lineinfo", "-arch=sm_86", name="lines.cubin").read_bytes()
    packed = ctypes.create_string_buffer(fatbin(ptx_entry("80", plain="")))
    wrapper = struct.pack("<IIQQ", 0x466243B1, 1, ctypes.addressof(packed), 0)
    for data in (ptx(plain=""), cubin, packed.raw, wrapper):
        memory = ctypes.create_string_buffer(data)
        image = Image.at(ctypes.addressof(memory), "app", copy=True)
        ctypes.memset(memory, 0, len(data))
        assert "plain" in Translator(FINGERPRINT, worker.answer).load(image, 86).kernels


def test_a_warm_cache_needs_no_translator():
    cold = load(ptx()).kernel("only", "cpu", ROWS)
    assert load(ptx(), ask=no_translator).kernel("only", "cpu", ROWS) == cold


def test_what_decides_the_code_is_in_the_key(monkeypatch):
    module = load(ptx())
    module.kernel("only", "cpu", ROWS)
    with pytest.raises(TranslationFailure, match="there is none"):
        load(ptx(), ask=no_translator).kernel("only", "cpu", ROWS + 1)
    with pytest.raises(TranslationFailure, match="there is none"):
        load(ptx(only="add.s32 %r1, %r1, 1;"), ask=no_translator)
    with pytest.raises(TranslationFailure, match="there is none"):
        load(ptx(), ask=no_translator, fingerprint="1" * 32)
    monkeypatch.setenv("ZLUDA_CPU_ISA", "avx2")
    with pytest.raises(TranslationFailure, match="there is none"):
        load(ptx(), ask=no_translator).kernel("only", "cpu", ROWS)


def test_the_fingerprint_follows_what_the_translator_imports(tmp_path, monkeypatch):
    sources = {
        "translator/passes/fold.py": "def fold():\n from runtime import (\n layout,\n)",
        "runtime/layout.py": "from runtime.records import Warp",
        "runtime/records/__init__.py": "import fatbin.names",
        "fatbin/names.py": "",
        "runtime/streams.py": "",
    }
    for name, text in sources.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(fingerprints, "PRODUCT_ROOT", str(tmp_path))
    for name, text in sources.items():
        before = fingerprints.translator()
        (tmp_path / name).write_text(text + "\n")
        assert (fingerprints.translator() == before) == (name == "runtime/streams.py")


@pytest.mark.parametrize("damage", ["cut", "flipped", "swapped"])
def test_a_damaged_entry_is_rebuilt(damage, folder):
    expected = load(ptx()).kernel("only", "cpu", ROWS)
    files = sorted(folder.glob("kernels/*/[0-9a-f]*"))
    contents = [file.read_bytes() for file in files]
    for file, own, other in zip(files, contents, reversed(contents), strict=True):
        flipped = own[:-20] + bytes([own[-20] ^ 1]) + own[-19:]
        file.write_bytes({"cut": own[:-1], "flipped": flipped, "swapped": other}[damage])
    assert load(ptx()).kernel("only", "cpu", ROWS) == expected
    assert load(ptx(), ask=no_translator).kernel("only", "cpu", ROWS) == expected


def test_a_lost_translator_is_not_remembered():
    with pytest.raises(TranslationFailure) as caught:
        load(ptx(), ask=no_translator)
    assert caught.value.kind == Failure.NO_TRANSLATOR
    assert "only" in load(ptx()).kernels


def test_a_cache_that_takes_no_writes_only_costs_time(folder, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    assert load(ptx()).kernel("only", "cpu", ROWS).binary
    assert not [path for path in folder.rglob("*") if path.is_file() and path.stat().st_size]


def test_the_source_behind_a_line_of_ptx():
    text = ptx(only=".loc 1 42 7\nadd.s32 %r1, %r1, 1;") + b'.file 1 "blur.cu"\n'
    line = text[: text.index(b"add.s32")].count(b"\n") + 1
    assert load(text).source_place(line) == "blur.cu:42"
    assert load(ptx()).source_place(line) == ""


def test_a_module_is_sent_to_the_translator_once():
    sizes = []
    data = ptx(first=f"// {os.urandom(50_000).hex()}", second="")
    module = load(data, ask=lambda question: sizes.append(len(question)) or worker.answer(question))
    module.check("first", "cpu")
    module.check("second", "cpu")
    assert len(data) < sum(sizes) < 1.1 * len(data)
