"""Translates a program's kernels before it runs: the work of `zluda compile`."""

import os
from collections.abc import Iterable

from interceptor import kit
from runtime.translation import Module
from zluda.findings import Findings
from zluda.kernel_jobs import load_kernels, run_jobs
from zluda.output_files import Names, write_file
from zluda.program import Program
from zluda.reports import Compilation
from zluda.translators import Translators, find_target


def compile_ahead(
    paths: Iterable[str], target: str, capability: int | None, all_shapes: bool, folder: str | None
) -> Compilation:
    described = find_target(target)
    usual, *others = described.variants[: None if all_shapes else described.usual]
    kit.current()  # A first run would otherwise build it. This also refuses an unsafe cache.
    if folder is not None:
        os.makedirs(folder, exist_ok=True)

    def translate(module: Module, name: str) -> bytes:
        for variant in others:
            module.kernel(name, target, variant)
        binary = module.kernel(name, target, usual).binary
        return binary if folder is not None else b""

    findings = Findings()
    with Translators() as translators:
        jobs = []
        for path in paths:
            code = [each for part in Program(path, findings).parts for each in part.code]
            jobs += load_kernels(translators, code, capability, findings)
        done = run_jobs(translators, "translating", translate, jobs, findings)
    names = Names()
    files = [
        write_file(folder, names.claim(job.name, described.suffix), binary)
        for job, binary in done
        if folder is not None
    ]
    # Whether the program's libraries are all there is `check`'s question.
    relevant = [f for f in findings.grouped() if f.kind not in ("library", "platform")]
    return Compilation(len(done), files, relevant)
