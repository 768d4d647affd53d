"""`zluda check` and `zluda compile`, against what then happens under `zluda-run`."""

import json
import re
import shlex
import shutil

import pytest

from tests.support.commands import ZLUDA, ZLUDA_RUN, assert_passed, run
from tests.support.fatbins import SCALE, UNSUPPORTED, ptx, two_kernels
from tests.support.toolkit import PROGRAMS, build, directive, source_file

PARTS = 8
# OpenGL's buffers are the least likely part of CUDA ever to be implemented on a CPU.
CALLS_OPENGL = """
extern "C" cudaError_t cudaGraphicsGLRegisterBuffer(void**, unsigned, unsigned);
int main() { void* resource; return cudaGraphicsGLRegisterBuffer(&resource, 1, 0) != 0; }
"""
CALLER = """
extern __device__ int twice(int);
__global__ void caller(int* p) { *p = twice(21); }
int main() {
    int* p;
    cudaMallocManaged(&p, 4);
    caller<<<1, 1>>>(p);
    return cudaDeviceSynchronize() || *p != 42;
}
"""


def check(path, status, **options):
    result = run(ZLUDA, "check", "--json", path, **options)
    assert result.returncode == status, result.stdout + result.stderr
    [verdict] = json.loads(result.stdout)
    assert verdict["will_run"] == (status == 0)
    return verdict


def blamed(verdict):
    return {(f["kind"], s["name"]) for f in verdict["findings"] for s in f["subjects"]}


# In parts, since the first test that wants a program waits for nvcc to build it.
@pytest.mark.parametrize("part", range(PARTS))
def test_agrees_with_what_happens_to_every_test_program(part):
    sources = sorted(PROGRAMS.glob("*.cu"))[part::PARTS]
    result = run(ZLUDA, "check", "--json", *map(build, sources), timeout=600)
    verdicts = zip(sources, json.loads(result.stdout), strict=True)
    predicted = {source.stem: blamed(verdict) for source, verdict in verdicts if blamed(verdict)}
    assert predicted.keys() == {source.stem for source in sources if is_refused(source)}, predicted


def is_refused(source):
    # Without this directive, test_programs.py holds a run to passing in silence.
    if not directive(source, "stderr"):
        return False
    cases = map(shlex.split, directive(source, "cases").split("|"))
    said = "".join(run(ZLUDA_RUN, build(source), *case).stderr for case in cases)
    # What a program hands over as "a module" at run time is in no file for `check` to see.
    refusal = r"zluda: cannot (run kernel|load device code from (?!a module))|not implemented"
    return bool(re.search(refusal, said))


def test_kernels_are_grouped_by_cause(tmp_path):
    (tmp_path / "k.ptx").write_bytes(ptx(a=UNSUPPORTED, good="", b=UNSUPPORTED))
    [finding] = check(tmp_path / "k.ptx", 1)["findings"]
    assert [subject["name"] for subject in finding["subjects"]] == ["a", "b"]
    report = run(ZLUDA, "check", tmp_path / "k.ptx").stdout
    assert report.count("frobnicate") == 1
    assert "will not run" in report and "(2 kernels)" in report


@pytest.mark.parametrize("flags", [["-Xlinker=-s"], ["-cudart=shared"]], ids=["stripped", "shared"])
def test_names_the_one_unimplemented_call(flags):
    program = build(source_file(CALLS_OPENGL), flags=flags)
    assert blamed(check(program, 1)) == {("call", "cudaGraphicsGLRegisterBuffer")}
    assert "cudaGraphicsGLRegisterBuffer" in run(ZLUDA_RUN, program).stderr


def test_follows_libraries_as_the_loader_does(tmp_path):
    flags = ("-shared", "-Xcompiler=-fPIC", "-gencode=arch=compute_80,code=sm_80")
    (tmp_path / "lib").mkdir()
    shutil.copy(two_kernels(*flags, name="libk.so"), tmp_path / "lib")
    # The library's `main` serves as the program's.
    link = ("-o", tmp_path / "app", f"-L{tmp_path}/lib", "-lk", "-Wl,-rpath,$ORIGIN/lib")
    assert_passed(run("g++", *link))

    verdict = check(tmp_path / "app", 1)
    assert blamed(verdict) == {("no-ptx", SCALE), ("no-ptx", "plain")}
    assert verdict["findings"][0]["cause"] in run(ZLUDA_RUN, tmp_path / "app").stderr

    (tmp_path / "lib").rename(tmp_path / "moved")
    assert blamed(check(tmp_path / "app", 1)) == {("library", "libk.so")}
    assert "libk.so" in run(ZLUDA_RUN, tmp_path / "app").stderr
    verdict = check(tmp_path / "app", 1, env={"LD_LIBRARY_PATH": tmp_path / "moved"})
    assert verdict["files"] == [f"{tmp_path}/moved/libk.so"]


def test_names_a_library_of_nvidia_that_is_not_implemented(tmp_path):
    stub = ("-shared", "-x", "c", "/dev/null", "-Wl,-soname,libnvcuvid.so.1")
    assert_passed(run("g++", *stub, "-o", tmp_path / "stub.so"))
    user = ("-shared", "-Wl,--no-as-needed", tmp_path / "stub.so")
    assert_passed(run("g++", *user, "-o", tmp_path / "user.so"))
    assert blamed(check(tmp_path / "user.so", 1)) == {("library", "libnvcuvid.so.1")}


@pytest.fixture(scope="module")
def quiet_cache(tmp_path_factory):
    """A cache that tests in other processes do not write to."""
    return tmp_path_factory.mktemp("cache")


@pytest.mark.parametrize("linked", [False, True], ids=["plain", "device link"])
def test_after_compile_a_run_translates_nothing(linked, quiet_cache):
    callee = source_file("__device__ int twice(int x) { return 2 * x; }", "callee.cu")
    program = build(source_file(CALLER), callee, flags=["-rdc=true"]) if linked else two_kernels()
    env = {"ZLUDA_CACHE_DIR": quiet_cache}
    assert_passed(run(ZLUDA, "compile", program, *(["--all-shapes"] if linked else []), env=env))
    ahead = set(quiet_cache.glob("kernels/*/*"))
    assert_passed(run(ZLUDA_RUN, program, env=env))
    assert set(quiet_cache.glob("kernels/*/*")) == ahead
    check(program, 0, env=env)
