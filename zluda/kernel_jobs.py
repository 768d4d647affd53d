"""Puts every kernel of a program through the translator, as the runtime would at its launch."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple, TypeVar

from fatbin.names import demangle
from runtime.core.capability import choose_capability
from runtime.translation import Module, TranslationFailure, no_ptx
from zluda.device_code import DeviceCode
from zluda.findings import Findings
from zluda.translators import Translators

T = TypeVar("T")


class KernelJob(NamedTuple):
    module: Module
    name: str


def load_modules(
    translators: Translators, code: list[DeviceCode], capability: int | None
) -> list[Module | TranslationFailure]:
    capability = capability or choose_capability(image.lowest_target for image, _ in code)
    loads = [partial(translators.translator.load, image, capability) for image, _ in code]
    return translators.run("reading", loads)


def load_kernels(
    translators: Translators, code: list[DeviceCode], capability: int | None, findings: Findings
) -> list[KernelJob]:
    """The kernels that have PTX. The others become findings."""
    jobs = []
    modules = load_modules(translators, code, capability)
    for (image, machine_kernels), module in zip(code, modules, strict=True):
        if isinstance(module, TranslationFailure):
            _blame(findings, module, image.origin, machine_kernels or [""])
            continue
        # A device link drops the kernels that nothing launches, and may take in some without PTX.
        wanted = machine_kernels or module.kernels
        jobs += [KernelJob(module, name) for name in wanted if name in module.kernels]
        lost = TranslationFailure(image.origin, no_ptx(image.entries))
        _blame(
            findings, lost, image.origin, (name for name in wanted if name not in module.kernels)
        )
    return jobs


def run_jobs(
    translators: Translators,
    activity: str,
    work: Callable[[Module, str], T],
    jobs: list[KernelJob],
    findings: Findings,
) -> list[tuple[KernelJob, T]]:
    """Gives the jobs that succeed, with their results. The others become findings."""
    results = translators.run(activity, [partial(work, *job) for job in jobs])
    done = []
    for job, result in zip(jobs, results, strict=True):
        if isinstance(result, TranslationFailure):
            _blame(findings, result, job.module.image.origin, [job.name])
        else:
            done.append((job, result))
    return done


def _blame(
    findings: Findings, failure: TranslationFailure, path: str, names: Iterable[str]
) -> None:
    for name in names:
        findings.add_failure(failure, path, demangle(name))
