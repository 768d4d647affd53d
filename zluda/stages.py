"""Gives kernels as text at a stage of their translation: the work of `zluda dump --show`."""

from collections.abc import Iterable, Iterator
from functools import partial

from fatbin.files import File, Unreadable, open_path
from fatbin.names import demangle
from fatbin.scan import Scan
from runtime.translation import TranslationFailure
from zluda.device_code import device_code
from zluda.inspection import matches
from zluda.kernel_jobs import load_modules
from zluda.reports import Listing
from zluda.translators import Translators, find_target


def show(
    paths: Iterable[str], pattern: str | None, stage: str, target: str, capability: int | None
) -> Iterator[Listing]:
    """A listing without a name stands for a file that is unreadable or damaged."""
    if (stage, target) != ("ptx", "cpu"):
        find_target(target)
    with Translators() as translators:
        for file in (file for path in paths for file in open_path(path)):
            if isinstance(file, Unreadable):
                yield Listing(file.name, "", "", None, f"{file.name}: {file.problem}")
            else:
                yield from _show_file(translators, file, pattern, stage, target, capability)


def _show_file(
    translators: Translators,
    file: File,
    pattern: str | None,
    stage: str,
    target: str,
    capability: int | None,
) -> Iterator[Listing]:
    def listing(name: str, result: str | Exception) -> Listing:
        text, problem = (result, None) if isinstance(result, str) else (None, str(result))
        return Listing(file.name, name, demangle(name), text, problem)

    def wanted(names: Iterable[str]) -> list[str]:
        return [name for name in names if matches(pattern, name, demangle(name))]

    scan = Scan(file)
    yield from (listing("", ValueError(f"{file.name}: {problem}")) for problem in scan.problems)
    code = list(device_code(file.name, scan.fatbins))
    modules = load_modules(translators, code, capability)
    for (_, machine_kernels), module in zip(code, modules, strict=True):
        if isinstance(module, TranslationFailure):
            affected = wanted(machine_kernels) if machine_kernels else [""]
            yield from (listing(name, module) for name in affected[:1])
        elif names := wanted(module.kernels):
            jobs = [partial(module.show, name, target, stage) for name in names]
            yield from map(listing, names, translators.run("translating", jobs))
