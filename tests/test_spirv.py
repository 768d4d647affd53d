"""The SPIR-V target, judged by Khronos's tools.

`--thorough` takes every program, and adds Intel's compiler, of which no fixed release is packaged.
"""

import pytest

from runtime.backends.gpu.abi import RAGGED, WIDE
from runtime.backends.level_zero.modules import build_flags
from tests.support import intel
from tests.support.commands import ZLUDA, assert_passed, run
from tests.support.emulation import launcher
from tests.support.toolkit import PROGRAMS, build, source_file
from tests.test_gpu_targets import EVERY
from tests.test_programs import check_program
from translator.pipeline import compile_kernel, show_kernel
from translator.ptx import PtxModule

# Between them: bystanders, rounds, recursion, generic pointers, messages, halves and atomics.
SAMPLE = ("barrier_absent_threads", "device_printf", "math_half", "atomics_float")


def pytest_generate_tests(metafunc):
    if "program" in metafunc.fixturenames:
        thorough = metafunc.config.getoption("--thorough")
        metafunc.parametrize("program", EVERY if thorough else SAMPLE)


def module_of(source):
    return PtxModule(build(source, flags=["-ptx"], name="module.ptx").read_bytes())


def test_modules_are_valid(program, tmp_path, request):
    gpus = (intel.CONSUMER_GPU, intel.DATA_CENTRE_GPU) * request.config.getoption("--thorough")
    module, path = module_of(PROGRAMS / f"{program}.cu"), tmp_path / "kernel.spv"
    for kernel in module.record().kernels:
        compiled = compile_kernel(module, kernel.name, "spirv", RAGGED)
        path.write_bytes(compiled.binary)
        intel.validate(path)
        # The listing is the same module, so our numbers for SPIR-V's words are Khronos's.
        listing = show_kernel(module, kernel.name, "spirv", "asm", RAGGED)
        assert intel.canonical(intel.assemble(listing)) == intel.canonical(compiled.binary)
        for gpu in gpus:
            code = intel.compile_for(gpu, path, build_flags(compiled))
            assert code.simd_width == 32 or not compiled.whole_warps


@pytest.mark.parametrize("name", ["flow_branches", "address_wraparound"])
def test_programs_that_the_cpu_runtime_vectorises_wrongly_are_right_as_scalars(name, tmp_path):
    environment = {"CL_CONFIG_CPU_VECTORIZER_MODE": "1", "ZLUDA_CACHE_DIR": tmp_path}
    check_program(PROGRAMS / f"{name}.cu", launcher("level-zero"), environment)


RECURSION = """
#include "check.h"
__device__ __noinline__ int depth(int n) { return n ? depth(n - 1) * 3 ^ n : 0; }
__global__ void descend(int *out, int n) { *out = depth(n); }
int main() {
    Array<int> out(1);
    descend<<<1, 1>>>(out.device, 100);
    OK(cudaDeviceSynchronize());
    descend<<<1, 1>>>(out.device, 100000);
    CHECK(cudaDeviceSynchronize() != cudaSuccess);
}
"""


def test_recursion_that_outgrows_its_stack_is_a_fault():
    result = run(*launcher("level-zero"), build(source_file(RECURSION)))
    assert_passed(result)
    assert "stack" in result.stderr


KERNELS = """
#define KERNEL(name) extern "C" __global__ void name(int *out)
#define TILE __shared__ int tile[256]; int t = threadIdx.y * 16 + threadIdx.x; tile[t] = out[t]
KERNEL(alone) { out[threadIdx.y * 16 + threadIdx.x] += 1; }
KERNEL(tiled) { TILE; __syncthreads(); out[t] = tile[255 - t]; }
KERNEL(lock_step) { TILE; out[t] = tile[t ^ 16]; }
KERNEL(shuffles) { out[threadIdx.x] = __shfl_xor_sync(~0, threadIdx.y, 16); }
KERNEL(names_lane) { asm("mov.u32 %0, %%laneid;" : "=r"(out[threadIdx.x])); }
KERNEL(is_volatile) { out[threadIdx.x] = ((volatile int *)out)[threadIdx.y]; }
KERNEL(rounds_down) { out[0] = __fmul_rd(__int_as_float(out[1]), 1.1f); }
"""


@pytest.mark.parametrize(
    ("name", "variant", "whole_warps", "in_one_row"),
    [
        ("alone", RAGGED, False, False),
        ("alone", RAGGED | WIDE, True, False),
        ("tiled", RAGGED, True, False),
        ("lock_step", RAGGED, True, True),
        ("shuffles", 0, True, False),
        ("shuffles", RAGGED, True, True),
        ("names_lane", RAGGED, True, True),
        ("is_volatile", RAGGED, True, True),
    ],
)
def test_warps_are_imposed_only_on_kernels_that_can_tell(name, variant, whole_warps, in_one_row):
    compiled = compile_kernel(module_of(source_file(KERNELS)), name, "spirv", variant)
    assert (compiled.whole_warps, compiled.in_one_row) == (whole_warps, in_one_row)


def test_doubles_are_reported_also_where_the_translator_brings_them_in():
    module = module_of(source_file(KERNELS))
    assert compile_kernel(module, "rounds_down", "spirv", 0).doubles
    assert not compile_kernel(module, "alone", "spirv", 0).doubles


def test_commands_know_the_target(tmp_path):
    ptx = build(source_file(KERNELS), flags=["-ptx"], name="module.ptx")
    result = run(ZLUDA, "compile", ptx, "--target", "spirv", "-o", tmp_path)
    assert_passed(result)
    assert len(list(tmp_path.glob("*.spv"))) == KERNELS.count("\nKERNEL(")
    intel.validate(tmp_path / "tiled.spv")
    shown = run(ZLUDA, "dump", ptx, "--kernel", "tiled", "--show", "asm", "--target", "spirv")
    assert_passed(shown)
    assert "OpControlBarrier" in shown.stdout
