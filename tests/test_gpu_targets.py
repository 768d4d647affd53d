"""The GPU targets, judged by their vendors' tools. `--thorough` takes every test program."""

import io
import subprocess

import pytest
from elftools.elf.elffile import ELFFile

from tests.emulation.conda import install
from tests.support.commands import ZLUDA, assert_passed, run
from tests.support.toolkit import NVCC, PROGRAMS, build
from translator.link import link_library
from translator.lower import lower_kernel
from translator.pipeline import TARGETS
from translator.ptx import PtxModule

# Between them: calls, recursion, local memory, messages, the heap, rounds and every atomic.
SAMPLE = ("call_recursion", "device_printf", "device_malloc", "wait_locks", "atomics_float")
FAMILIES = ("gfx1030", "gfx1100", "gfx1201", "gfx90a", "gfx942", "gfx950")
REFUSED = ("fault_no_ptx", "fault_unsupported_instruction", "fault_dynamic_parallelism")
WITHOUT_KERNELS = ("library_blas", "library_nvml", "library_rand")
EVERY = [
    path.stem
    for path in sorted(PROGRAMS.glob("*.cu"))
    if not path.stem.startswith(REFUSED + WITHOUT_KERNELS)
]


def pytest_generate_tests(metafunc):
    if "program" in metafunc.fixturenames:
        metafunc.parametrize(
            "program", EVERY if metafunc.config.getoption("--thorough") else SAMPLE
        )


def compiled(program, target, folder):
    """One file for each kernel of the program."""
    path = build(PROGRAMS / f"{program}.cu")
    assert_passed(run(ZLUDA, "compile", path, "--target", target, "-o", folder, timeout=900))
    files = sorted(folder.iterdir())
    assert files
    return files


@pytest.mark.parametrize("target", FAMILIES)
def test_code_objects_are_written_without_rocm(program, target, tmp_path):
    for path in compiled(program, target, tmp_path):
        code_object = ELFFile(io.BytesIO(path.read_bytes()))
        assert path.suffix == ".hsaco"
        assert (code_object["e_machine"], code_object["e_type"]) == ("EM_AMDGPU", "ET_DYN")
        assert code_object.get_section_by_name(".dynsym").get_symbol_by_name("kernel.kd")
        assert f"amdhsa--{target}".encode() in code_object.get_section_by_name(".note").data()


def test_ptxas_accepts_our_ptx(program, tmp_path):
    for path in compiled(program, "sm_90", tmp_path):
        assert path.suffix == ".ptx"
        assert_passed(run(NVCC.with_name("ptxas"), "-arch=sm_90", "-O1", path, "-o", "/dev/null"))


def loaded(binary):
    """What a loader sees: each section's bytes, and how far the descriptor says the code is."""
    elf = ELFFile(io.BytesIO(binary))
    symbols = {s.name: s["st_value"] for s in elf.get_section_by_name(".dynsym").iter_symbols()}
    text, constants = (elf.get_section_by_name(name) for name in (".text", ".rodata"))
    at = symbols["kernel.kd"] - constants["sh_addr"]
    descriptor = bytearray(constants.data()[at : at + 64])
    distance = int.from_bytes(descriptor[16:24], "little", signed=True)
    assert symbols["kernel.kd"] + distance == symbols["kernel"]
    assert symbols["kernel"] % 256 == symbols["kernel.kd"] % 64 == 0
    del descriptor[16:24]
    identity = elf["e_flags"], elf["e_ident"]["EI_OSABI"], elf["e_ident"]["EI_ABIVERSION"]
    return identity, text.data(), descriptor, elf.get_section_by_name(".note").data()


@pytest.mark.parametrize("target", ["gfx1100", "gfx942"])
def test_linker_agrees_with_lld(program, target, tmp_path):
    lld = install("lld", ["lld 22.*"]) / "bin/ld.lld"
    ptx = build(PROGRAMS / f"{program}.cu", flags=["-ptx"], name="module.ptx")
    module = PtxModule(ptx.read_bytes())
    for kernel in module.record().kernels:
        translation = TARGETS[target].translate(lower_kernel(module, kernel.name), 0)
        relocatable = translation.machine().compile(translation.llvm())
        (tmp_path / "kernel.o").write_bytes(relocatable)
        command = [lld, "-shared", "--no-undefined", "kernel.o", "-o", "kernel.so"]
        subprocess.run(command, cwd=tmp_path, check=True)
        assert loaded(link_library(relocatable)) == loaded((tmp_path / "kernel.so").read_bytes())
