"""Builds programs with the toolkits that `make setup` unpacks, into a cache keyed by content."""

import fcntl
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
PROGRAMS = ROOT / "tests" / "programs"

Argument = str | Path


@dataclass(frozen=True)
class Toolkit:
    """One CUDA version's headers and cudart. The compiler is always nvcc 13."""

    libraries: Path
    soname: str
    flags: tuple[str, ...] = ()

    @property
    def shared_cudart(self) -> Path:
        return self.libraries / self.soname


def _older_toolkit(major: int, soname: str, *flags: str) -> Toolkit:
    wheels = BUILD / f"cuda/{major}/nvidia"
    includes = (f"-I{wheels}/cuda_runtime/include", f"-I{wheels}/cuda_nvcc/include")
    return Toolkit(wheels / "cuda_runtime/lib", soname, includes + flags)


# ZLUDA_TEST_TOOLKIT names an installed CUDA 13, for a GPU machine that cannot fetch the wheels.
CUDA_HOME = Path(os.environ.get("ZLUDA_TEST_TOOLKIT", BUILD / "cuda/13/nvidia/cu13"))
NVCC = CUDA_HOME / "bin/nvcc"
CUOBJDUMP = CUDA_HOME / "bin/cuobjdump"
TOOLKITS = {
    13: Toolkit(CUDA_HOME / "lib", "libcudart.so.13"),
    12: _older_toolkit(12, "libcudart.so.12"),
    # This wheel has no static libraries.
    11: _older_toolkit(11, "libcudart.so.11.0", "-cudart=shared", "-cudadevrt=none"),
}


def build(*sources: Path, flags: Sequence[Argument] = (), cuda: int = 13, name: str = "") -> Path:
    """Runs nvcc on `sources`, unless that was done before, and returns its output.

    A source adds flags of its own with a leading `// nvcc: FLAGS` line, and can include "check.h".
    `-lcuda` and `-cudart shared` link, but put nothing on the program's library path.
    A line such as `// libraries: cublas curand` links those.
    """
    toolkit = TOOLKITS[cuda]
    arguments = [
        *sources,
        *(flag for source in sources for flag in shlex.split(directive(source, "nvcc"))),
        *toolkit.flags,
        *flags,
        f"-I{PROGRAMS}",
        *(f"-L{folder}" for folder in (_link_folder(toolkit), toolkit.libraries)),
        "-allow-unsupported-compiler",
    ]
    folders = sorted({PROGRAMS, *(source.parent for source in sources)})
    if names := [name for source in sources for name in directive(source, "libraries").split()]:
        from tests.support.libraries import build_flags

        arguments += build_flags(names)
        folders.append(PROGRAMS / "libraries")
    headers = [header for folder in folders for header in sorted(folder.glob("*.h"))]
    return _cached(
        name or sources[0].stem,
        [*arguments, *(file.read_bytes() for file in (*sources, *headers))],
        lambda output: _run_tool(NVCC, *arguments, "-o", output),
    )


def host_library(source: Path, *flags: Argument) -> Path:
    """A shared library, from a fixture written in C."""
    options = ("-x", "c", "-O1", "-shared", "-fPIC", *flags)
    return _cached(
        f"{source.stem}.so",
        [*options, source.read_bytes()],
        lambda output: _run_tool("g++", *options, source, "-o", output),
    )


def source_file(text: str, name: str = "program.cu") -> Path:
    """A file that holds `text`, for a program short enough to stand in its test."""
    return _cached(name, [text], lambda output: output.write_text(text))


def directive(source: Path, key: str) -> str:
    """What follows `// key:` among the comment lines that open `source`, or nothing."""
    with source.open(errors="replace") as lines:
        for line in lines:
            if not line.startswith("//"):
                break
            if line.startswith(f"// {key}:"):
                return line.partition(":")[2].strip()
    return ""


def _link_folder(toolkit: Toolkit) -> Path:
    """The names that the linker looks for and the wheels lack: libcudart.so and libcuda.so."""

    def fill(folder: Path) -> None:
        folder.mkdir()
        (folder / "libcudart.so").symlink_to(toolkit.shared_cudart)
        names = re.findall(r"\bcu[A-Z]\w+", (CUDA_HOME / "include/cuda.h").read_text())
        symbols = sorted({name + suffix for name in names for suffix in ("", "_ptds", "_ptsz")})
        stub = folder / "driver.s"
        stub.write_text("".join(f".globl {s}\n.type {s}, @function\n{s}: ud2\n" for s in symbols))
        options = ("-shared", "-Wl,-soname,libcuda.so.1,-z,noexecstack")
        _run_tool("g++", *options, stub, "-o", folder / "libcuda.so")

    return _cached("link", [toolkit.shared_cudart], fill)


def _cached(name: str, key: Iterable[Argument | bytes], make: Callable[[Path], object]) -> Path:
    digest = hashlib.sha256(repr([name, *key]).encode()).hexdigest()[:16]
    folder = BUILD / "programs" / digest
    folder.mkdir(parents=True, exist_ok=True)
    output, done = folder / name, folder / ".done"
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            shutil.rmtree(output, ignore_errors=True)
            make(output)
            done.touch()
    return output


def _run_tool(*command: Argument) -> None:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(f"{shlex.join(map(str, command))}\n{result.stdout}{result.stderr}")


if __name__ == "__main__":
    source, output = sys.argv[1:]
    shutil.copy(build(Path(source)), output)
