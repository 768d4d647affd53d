"""What NVRTC and nvJitLink give for machine code runs, in each of their major releases."""

import os

import pytest

from tests.apps import compiling_subjects as subjects
from tests.apps.subjects import PROGRAMS
from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import TOOLKITS, build, source_file

COMPILED = {"compiled", "compiled-with-long-option"}
LINKED = COMPILED | {"lto", "lto-calls-ptx", "ptx-calls-lto", "cubins"}
CALLER = """
__device__ int base = 12;
__device__ int triple_plus_base(int);
extern "C" __global__ void kernel(int* out) { *out = triple_plus_base(10); }
"""
CALLEE = "extern __device__ int base; __device__ int triple_plus_base(int x) { return 3*x + base; }"


def subject(wheels, *definitions):
    """The program, which finds the compilers in these unpacked wheels by its own RPATH."""
    libraries = [*wheels.rglob("libnvrtc.so.*"), *wheels.rglob("libnvJitLink.so.*")]
    flags = ["-std=c++17", "-lcuda", "-cudart=none", "-cudadevrt=none"]
    for library in libraries:
        folder = library.parent
        flags += [f"-I{folder.parent}/include", f"-L{folder}", f"-l:{library.name}"]
        flags += [f"-Xlinker=--disable-new-dtags,-rpath,{folder}"]
    return build(PROGRAMS / "compilers.cpp", flags=[*flags, *definitions])


def prebuilt(code="sm_80,compute_80"):
    """libcudadevrt, an object with the kernel, and a library with what the kernel calls."""
    target = f"-gencode=arch=compute_{code[3:5]},code=[{code}]"
    caller = build(source_file(CALLER), flags=[target, "-dc"], name="caller.o")
    callee = build(source_file(CALLEE), flags=[target, "-rdc=true", "-lib"], name="libcallee.a")
    return TOOLKITS[13].libraries / "libcudadevrt.a", caller, callee


def assert_all_run(program, folder, names, *files):
    made = run(ZLUDA_RUN, program, "make", folder, "86", *files)
    assert_passed(made)
    assert set(os.listdir(folder)) == names
    ran = run(ZLUDA_RUN, program, "run", *sorted(names), cwd=folder)
    assert ran.stdout.splitlines() == [f"{name}: status 0, value 42" for name in sorted(names)]
    assert made.stderr + ran.stderr == ""


@pytest.fixture(scope="module")
def program():
    return subject(subjects.compilers("13"), "-DWITH_LINKED_LTO")


@pytest.mark.quick
def test_every_kind_of_input(program, tmp_path):
    assert_all_run(program, tmp_path, LINKED | {"cudadevrt", "object", "library"}, *prebuilt())


@pytest.mark.quick
def test_driver_takes_from_libraries_only_what_is_needed(program, tmp_path):
    cudadevrt, caller, callee = prebuilt()
    image = tmp_path / "image"
    assert_passed(run(ZLUDA_RUN, program, "link", image, caller, cudadevrt, callee, callee))
    assert run(ZLUDA_RUN, program, "run", image).stdout == f"{image}: status 0, value 42\n"


@pytest.mark.parametrize("release", ["12.0", "12.9"])
def test_older_release(release, tmp_path):
    assert_all_run(subject(subjects.compilers(release)), tmp_path, LINKED)


def test_release_without_nvjitlink(tmp_path):
    assert_all_run(subject(subjects.compilers("11.8"), "-DWITHOUT_NVJITLINK"), tmp_path, COMPILED)


@pytest.mark.quick
def test_cubin_cached_without_zluda_is_explained(program, tmp_path):
    cubin = build(source_file(CALLER + CALLEE), flags=["-cubin", "-arch=sm_86"], name="old.cubin")
    result = run(ZLUDA_RUN, program, "run", cubin)
    assert result.stdout == f"{cubin}: status 209, value 0\n"
    assert "machine code for sm_86" in result.stderr
    assert "delete that cache" in result.stderr


def test_linked_machine_code_is_explained(program, tmp_path):
    made = run(ZLUDA_RUN, program, "make", tmp_path, "86", *prebuilt("sm_80"))
    assert_passed(made)
    assert "kernel came as machine code only" in made.stderr
    result = run(ZLUDA_RUN, program, "run", "library", cwd=tmp_path)
    assert result.stdout == "library: status 218, value 0\n"
    assert "triple_plus_base" in result.stderr
