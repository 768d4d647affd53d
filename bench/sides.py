"""Runs one workload through zluda-run and through each OpenCL runtime, and checks the results."""

import shutil
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bench import peers
from bench.workloads.parts import Array, Launch, Result
from tests.emulation import intel_opencl
from tests.support.commands import ZLUDA_RUN, run
from tests.support.toolkit import BUILD, build, source_file

HOSTS = Path(__file__).with_name("hosts")
TWINS = Path(__file__).with_name("twins")


@dataclass(frozen=True)
class Side:
    name: str
    command: Callable[[str], Sequence[Path | str]]  # From a kernel's name.
    environment: Mapping[str, str | Path]


def _cuda_command(kernel: str) -> list[Path]:
    source = source_file((TWINS / f"{kernel}.cu").read_text())
    flags: list[str | Path] = ["-O2", "-arch=sm_80", "-include", source, f"-DKERNEL={kernel}"]
    return [ZLUDA_RUN, build(HOSTS / "cuda.cu", flags=flags, name=kernel)]


OURS = Side("zluda", _cuda_command, {})


def opencl_sides() -> list[Side]:
    environments = {"Intel": intel_opencl.environment(), "PoCL": peers.pocl_environment()}
    return [Side(name, opencl_host("opencl.cpp"), each) for name, each in environments.items()]


def held_to_avx2(side: Side) -> Side:
    settings = {
        "ZLUDA_CPU_ISA": "avx2",
        "CL_CONFIG_CPU_TARGET_ARCH": "core-avx2",
        "POCL_LLVM_CPU_NAME": "haswell",
        "POCL_KERNELLIB_NAME": "avx2",
    }
    return replace(side, environment={**side.environment, **settings})


def opencl_host(source: str, *flags: str) -> Callable[[str], list[Path]]:
    """One program for all kernels. PoCL brings the headers and the loader."""
    peers.pocl_environment()
    linking = "-cudart=none", f"-I{peers.pocl()}/include", f"-L{peers.pocl()}/lib", "-lOpenCL"
    host = build(HOSTS / source, flags=["-O2", *linking, *flags])
    return lambda _: [host]


class Trial:
    """A workload written out in build/bench/KERNEL, as hosts/plan.h reads it."""

    def __init__(self, kernel: str, launches: list[Launch]) -> None:
        self.kernel = kernel
        self.folder = BUILD / "bench" / kernel
        self.folder.mkdir(parents=True, exist_ok=True)
        self._indexes: dict[int, int] = {}
        self._results: dict[Path, Result] = {}
        self._lines: list[str] = []
        for launch in launches:
            sizes = (*launch.grid, 1, 1)[:3] + (*launch.block, 1, 1)[:3]
            words = [*sizes, *map(self._argument, launch.arguments)]
            self._lines.append(f"launch {' '.join(map(str, words))}\n")
        (self.folder / "plan").write_text("".join(self._lines))
        if (twin := TWINS / f"{kernel}.cl").exists():
            shutil.copy(twin, self.folder / "kernel.cl")

    def compare(self, sides: list[Side], rounds: int, seconds: float) -> dict[str, float]:
        """Each side's median time. The sides take turns, so that a noisy spell hits them alike."""
        times = [[self._time(side, seconds) for side in sides] for _ in range(rounds)]
        return {
            side.name: statistics.median(turn[i] for turn in times) for i, side in enumerate(sides)
        }

    def _time(self, side: Side, seconds: float) -> float:
        command = side.command(self.kernel)
        process = run(*command, "plan", str(seconds), env=side.environment, cwd=self.folder)
        if process.returncode:
            raise SystemExit(f"{self.kernel} failed on {side.name}:\n{process.stderr}")
        for path, result in self._results.items():
            if not result.matches(np.fromfile(path, result.expected.dtype)):
                raise SystemExit(f"{self.kernel} gave a wrong result on {side.name}: see {path}")
            path.unlink()
        return float(process.stdout)

    def _argument(self, value: Array | Result | int | float) -> str:
        if isinstance(value, int | float):
            return f"word {np.float32(value).view(np.uint32) if type(value) is float else value}"
        if id(value) not in self._indexes:
            self._indexes[id(value)] = len(self._indexes)
            self._add_buffer(f"buffer{self._indexes[id(value)]}", value)
        return f"buffer {self._indexes[id(value)]}"

    def _add_buffer(self, name: str, value: Array | Result) -> None:
        if not isinstance(value, Result):
            role, data = "in", value
        else:
            self._results[self.folder / f"{name}.out"] = value
            role = "out" if value.initial is None else "inout"
            data = np.zeros_like(value.expected) if value.initial is None else value.initial
        (self.folder / name).write_bytes(data.tobytes())
        self._lines.append(f"buffer {name} {role}\n")
