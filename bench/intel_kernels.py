"""Our SPIR-V beside the OpenCL twins: timed on Intel's CPU runtime, and compiled for its GPUs."""

import argparse
import statistics

from bench.kernels import print_row
from bench.sides import TWINS, Side, Trial, opencl_host
from bench.workloads import EVERYDAY
from runtime.backends.gpu.abi import RAGGED, SPIRV_GRAIN, Preamble
from runtime.kernel_record import LANES
from runtime.native import offset, sizeof
from tests.emulation import intel_opencl
from tests.support import intel
from tests.support.toolkit import build
from translator.lower import lower_kernel
from translator.ptx import PtxModule
from translator.targets.spirv import SpirvKernel

_LAYOUT = [
    f"-DPREAMBLE_BYTES={sizeof(Preamble)}",
    f"-DBLOCK_SIZE_OFFSET={offset(Preamble, 'block_size')}",
    f"-DGRID_SIZE_OFFSET={offset(Preamble, 'grid_size')}",
]


def translate(trial: Trial, block: tuple[int, ...]) -> str:
    """Writes what hosts/opencl_spirv.cpp reads. Gives the flags that a GPU's compiler gets."""
    ptx = build(TWINS / f"{trial.kernel}.cu", flags=["-ptx"], name="k.ptx")
    module = PtxModule(ptx.read_bytes())
    variant = RAGGED if block[0] % LANES and block[1] > 1 else 0
    translation = SpirvKernel(lower_kernel(module, module.record().kernels[0].name), variant)
    compiled = translation.compile()
    flags = (
        "-cl-std=CL3.0 -cl-fp32-correctly-rounded-divide-sqrt"
        + " -cl-denorms-are-zero" * compiled.flushes
    )
    shared_bytes = max(compiled.shared_bytes, SPIRV_GRAIN)
    (trial.folder / "kernel.spv").write_bytes(compiled.binary)
    (trial.folder / "kernel.txt").write_text(
        f"{translation.argument_bytes} {shared_bytes} {translation.in_one_row:d} {flags}\n"
    )
    return flags


def code_on(gpu: str, trial: Trial, flags: str) -> list[str]:
    twin = intel.compile_for(gpu, trial.folder / "kernel.cl")
    ours = intel.compile_for(gpu, trial.folder / "kernel.spv", flags)
    return [f"{code.simd_width}, {code.spilled_bytes}" for code in (twin, ours)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.intel_kernels", description=__doc__)
    parser.add_argument("kernels", nargs="*", default=list(EVERYDAY), metavar="NAME")
    parser.add_argument("--rounds", type=int, default=3, help="processes for each side and kernel")
    parser.add_argument("--seconds", type=float, default=0.2, help="of repeats in each process")
    gpus = [intel.CONSUMER_GPU, intel.DATA_CENTRE_GPU]
    parser.add_argument("--gpus", nargs="*", default=gpus, help="as ocloc names them")
    options = parser.parse_args()
    hosts = {"twin": opencl_host("opencl.cpp"), "ours": opencl_host("opencl_spirv.cpp", *_LAYOUT)}
    environment = intel_opencl.environment()
    sides = [Side(name, host, environment) for name, host in hosts.items()]

    print("Under each GPU: the SIMD width, and the bytes that a hardware thread spills.")
    compiled_for = [f"{gpu} {name}" for gpu in options.gpus for name in hosts]
    print_row("kernel", ["twin ms", "ours ms", "ratio", *compiled_for])
    ratios = []
    for kernel in options.kernels:
        launches = EVERYDAY[kernel](1)
        trial = Trial(kernel, launches)
        flags = translate(trial, launches[0].block)
        twin, ours = trial.compare(sides, options.rounds, options.seconds).values()
        ratios.append(twin / ours)
        code = [cell for gpu in options.gpus for cell in code_on(gpu, trial, flags)]
        print_row(kernel, [f"{twin * 1e3:.2f}", f"{ours * 1e3:.2f}", f"{ratios[-1]:.2f}x", *code])
    print_row("geometric mean", ["", "", f"{statistics.geometric_mean(ratios):.2f}x"])


if __name__ == "__main__":
    main()
