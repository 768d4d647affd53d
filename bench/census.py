"""Puts the kernels of six applications through `zluda check`, and compiles a sample of them.

python -m bench.census [--sample N] [--target T]...
"""

import argparse
import random
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from fatbin.files import File, open_path
from fatbin.scan import Scan
from runtime.translation import TranslationFailure
from tests.apps import compiling_subjects, installs, subjects
from zluda.device_code import DeviceCode, device_code
from zluda.findings import Findings
from zluda.kernel_jobs import KernelJob, load_kernels, run_jobs
from zluda.translators import Translators, find_target

SEED = 1
TARGETS = ("cpu", "gfx1100", "sm_90", "spirv")
_PACKAGES = "lib/python3.*/site-packages"

APPLICATIONS: dict[str, tuple[Callable[[], Path], str]] = {
    "llama.cpp": (subjects.llama_cpp, "lib/libggml-cuda.so"),
    "PyTorch": (subjects.pytorch, "lib/libtorch_cuda*.so"),
    "CuPy": (lambda: compiling_subjects.array_libraries().parents[1], f"{_PACKAGES}/cupy"),
    "Warp": (subjects.warp, f"{_PACKAGES}/warp/bin"),
    "XGBoost": (subjects.xgboost, f"{_PACKAGES}/xgboost"),
    "CTranslate2": (
        lambda: installs.from_pypi("ctranslate2", "ctranslate2==4.9.5"),
        f"{_PACKAGES}/ctranslate2.libs",
    ),
}
"""How to install each, and its own files: those of the libraries that it needs do not count."""


def code_of(prefix: Path, pattern: str) -> Iterator[DeviceCode]:
    for path in sorted({path.resolve() for path in prefix.glob(pattern)}):
        for file in open_path(str(path)):
            if isinstance(file, File):
                yield from device_code(file.name, Scan(file).fatbins)


def check(translators: Translators) -> list[KernelJob]:
    """Gives all kernels, whether or not they pass."""
    kernels: list[KernelJob] = []
    passed = 0
    print("| Application | Kernels | Pass | Seconds |\n|---|---|---|---|")
    causes: Counter[tuple[str, str]] = Counter()
    for name, (install, pattern) in APPLICATIONS.items():
        prefix, findings, begin = install(), Findings(), time.perf_counter()
        jobs = load_kernels(translators, list(code_of(prefix, pattern)), None, findings)
        done = run_jobs(translators, name, lambda it, k: it.check(k, "cpu"), jobs, findings)
        kernels, passed = kernels + jobs, passed + len(done)
        refused = {(name, each.cause): len(each.subjects) for each in findings.grouped()}
        causes.update(refused)
        total, seconds = len(done) + sum(refused.values()), time.perf_counter() - begin
        print(f"| {name} | {total:,} | {len(done):,} | {seconds:.0f} |", flush=True)
    print(f"\n{passed / (passed + causes.total()):.2%} pass\n")
    for (name, cause), count in causes.most_common():
        print(f"{count:6,} in {name}: {cause}", flush=True)
    return kernels


def compile_all(translators: Translators, jobs: list[KernelJob], targets: list[str]) -> bool:
    variants = {target: find_target(target).variants[0] for target in targets}

    def attempt(job: KernelJob, target: str) -> None:
        job.module.kernel(job.name, target, variants[target])

    results = translators.run("compiling", [partial(attempt, j, t) for j in jobs for t in targets])
    for index, target in enumerate(targets):
        failures = [r for r in results[index :: len(targets)] if isinstance(r, TranslationFailure)]
        print(f"{target}: {len(jobs) - len(failures)} of {len(jobs)} compile", *failures, sep="\n")
    return not any(isinstance(result, TranslationFailure) for result in results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=300, help="how many kernels to compile")
    parser.add_argument("--target", action="append", help=f"instead of {', '.join(TARGETS)}")
    options = parser.parse_args()
    with Translators() as translators:
        sample = random.Random(SEED).sample(check(translators), options.sample)
        return not compile_all(translators, sample, options.target or list(TARGETS))


if __name__ == "__main__":
    sys.exit(main())
