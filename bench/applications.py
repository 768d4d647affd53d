"""Times real applications: the first result, and steady speed beside their own CPU paths.

Arguments choose rows by the start of their names. A cold run starts with every cache empty, the
application's own included.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from bench.peers import pocl_environment
from tests.apps import compiling_subjects as compiling
from tests.apps.results import PATIENCE
from tests.apps.subjects import PROGRAMS, language_model, llama_cpp, pytorch, warp, xgboost
from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import ROOT

Command = tuple[str | Path, ...]


class Script:
    """A program that speaks through tests/apps/programs/steady.py."""

    def __init__(self, python: Path, name: str, *arguments: str, **variables: str) -> None:
        self._settings = with_variables(variables)
        self._program = python, PROGRAMS / name
        self._arguments = arguments

    def first_result(self) -> float:
        return seconds_until(b"result", *self._command("cuda"), "untimed")

    def rate(self, device: str) -> tuple[float, str]:
        _, rate, unit = output_of(*self._command(device)).splitlines()[-1].split(maxsplit=2)
        return float(rate), unit

    def _command(self, device: str) -> Command:
        launcher = [ZLUDA_RUN] if device == "cuda" else []
        return *self._settings, *launcher, *self._program, device, *self._arguments


class Llama:
    """`workload` is llama-bench's. The first result is the token that follows `prompt`."""

    def __init__(self, prompt: str, *workload: str) -> None:
        self._tools = llama_cpp() / "bin"
        self._model: Command = "--model", language_model()
        self._prompt = "--prompt", prompt, "--no-display-prompt", "-no-cnv"
        self._workload: Command = *workload, "--flash-attn", "1", "--repetitions", "2"

    def first_result(self) -> float:
        command = self._tools / "llama-completion", *self._model, *self._prompt, "-n", "1"
        return seconds_until(b"", ZLUDA_RUN, *command)

    def rate(self, device: str) -> tuple[float, str]:
        # It links the driver, so even its CPU back end needs the product, with no device in sight.
        hidden = with_variables({} if device == "cuda" else {"CUDA_VISIBLE_DEVICES": ""})
        command = ZLUDA_RUN, self._tools / "llama-bench", *self._model, *self._workload
        (row,) = json.loads(output_of(*hidden, *command, "--output", "json"))
        return row["avg_ts"], "tokens/s"


class Hashcat:
    """The first result is a word that was hashed here. Its CPU path is OpenCL, through PoCL."""

    def __init__(self, algorithm: str) -> None:
        program, variables = compiling.hashcat()
        mode = compiling.HASHCAT_MODES[algorithm]
        command = program, "--potfile-disable", "--hash-type", mode
        self._cuda = *with_variables(variables), ZLUDA_RUN, *command, "--backend-ignore-opencl"
        opencl = pocl_environment()
        opencl["LD_LIBRARY_PATH"] = f"{variables['LD_LIBRARY_PATH']}:{opencl['LD_LIBRARY_PATH']}"
        self._cpu = *with_variables(opencl), *command, "--backend-ignore-cuda", "--force"
        self._digest = hashlib.new(algorithm, b"warp").hexdigest()
        shutil.rmtree(program.with_name("kernels"), ignore_errors=True)  # Its cache is beside it.

    def first_result(self) -> float:
        search = "--attack-mode", "3", "-O", self._digest, "?l?l?l?l"
        return seconds_until(b":warp", *self._cuda, *search)

    def rate(self, device: str) -> tuple[float, str]:
        command = self._cuda if device == "cuda" else self._cpu
        lines = output_of(*command, "--benchmark", "--machine-readable").splitlines()
        (figures,) = (line.split(":") for line in lines if line.startswith("1:"))
        return float(figures[-1]) / 1e6, "Mhashes/s"


Application = Script | Llama | Hashcat

_PYTHON = "bin/python"
_PARAGRAPH = " ".join((ROOT / "LICENSE").read_text().split()[:80])

APPLICATIONS: dict[str, Callable[[], Application]] = {
    "llama.cpp, generation": lambda: Llama("The capital of France is", "-p", "0", "-n", "16"),
    "llama.cpp, prompt": lambda: Llama(_PARAGRAPH, "-p", "96", "-n", "0"),
    "PyTorch, perceptron": lambda: Script(pytorch() / _PYTHON, "pytorch_training.py"),
    "PyTorch, transformer": lambda: Script(
        pytorch() / _PYTHON, "pytorch_training.py", "transformer"
    ),
    "XGBoost": lambda: Script(xgboost() / _PYTHON, "xgboost_training.py"),
    "Warp": lambda: Script(warp() / _PYTHON, "warp_simulation.py"),
    "CuPy, element-wise": lambda: Script(compiling.array_libraries(), "cupy_arrays.py"),
    "CuPy, reductions": lambda: Script(compiling.array_libraries(), "cupy_arrays.py", "reductions"),
    "Numba": lambda: Script(compiling.array_libraries(), "numba_particles.py"),
    "tinygrad": lambda: Script(
        compiling.array_libraries(), "tinygrad_training.py", **compiling.tinygrad_environment()
    ),
    "Taichi": lambda: Script(compiling.taichi(), "taichi_simulation.py"),
    "Triton, softmax": lambda: triton("softmax"),
    "Triton, product": lambda: triton("product"),
    "hashcat, MD5": lambda: Hashcat("md5"),
    "hashcat, SHA-256": lambda: Hashcat("sha256"),
}


def triton(kernel: str) -> Script:
    environment = compiling.triton_environment()
    return Script(pytorch() / _PYTHON, "triton_kernels.py", kernel, **environment)


def with_variables(variables: Mapping[str, str | Path]) -> Command:
    return "env", *(f"{name}={value}" for name, value in variables.items())


def output_of(*command: str | Path) -> str:
    process = run(*command, timeout=PATIENCE)
    assert_passed(process)
    return process.stdout


def seconds_until(text: bytes, *command: str | Path) -> float:
    """From the start of a command until its output holds `text`. It then runs to its end."""
    start, output = time.perf_counter(), b""
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout
        while more := os.read(process.stdout.fileno(), 1 << 16):
            if text in (output := output + more):
                break
        seconds = time.perf_counter() - start
        process.communicate()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return seconds


def print_row(name: str, application: Application) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HOME=folder, XDG_CACHE_HOME=folder, ZLUDA_CACHE_DIR=f"{folder}/zluda")
        cold, warm = application.first_result(), application.first_result()
        (ours, unit), (theirs, _) = application.rate("cuda"), application.rate("cpu")
    speeds = f"{ours:.4g} {unit} | {theirs:.4g} | {ours / theirs:.2f}x"
    print(f"| {name} | {cold:.1f} s | {warm:.2f} s | {speeds} |", flush=True)


def print_import_cost() -> None:
    command = pytorch() / _PYTHON, "-c", "import torch; print('imported', flush=True)"
    rounds = [
        (seconds_until(b"imported", *command), seconds_until(b"imported", ZLUDA_RUN, *command))
        for _ in range(4)
    ]
    alone, ours = map(min, zip(*rounds, strict=True))
    print(f"import torch: {alone:.2f} s alone, {ours:.2f} s under zluda-run")


def main() -> None:
    starts = tuple(word.lower() for word in sys.argv[1:]) or ("",)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # Installing comes first, since it needs the user's own home.
    chosen = {
        name: make() for name, make in APPLICATIONS.items() if name.lower().startswith(starts)
    }
    if "import torch".startswith(starts):
        print_import_cost()
    print("| Program | Cold | Warm | Steady | Its CPU path | Ratio |\n|---|---|---|---|---|---|")
    for name, application in chosen.items():
        print_row(name, application)


if __name__ == "__main__":
    main()
