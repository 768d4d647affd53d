"""Says whether a program will run, without running it: the work of `zluda check`."""

from collections.abc import Iterable, Iterator

from fatbin.container import FormatError
from fatbin.files import File, Format
from interceptor.errors import UnknownCudart
from runtime.api.calls import is_implemented
from runtime.api.table import EXPORTS
from runtime.libraries.catalog import library_of
from zluda import calls
from zluda.backends import target_of
from zluda.findings import Findings
from zluda.kernel_jobs import load_kernels, run_jobs
from zluda.program import Program
from zluda.reports import Subject, Verdict
from zluda.translators import Translators


def check(paths: Iterable[str], backend: str, capability: int | None) -> Iterator[Verdict]:
    target = target_of(backend)
    with Translators() as translators:
        for path in paths:
            yield _verdict(translators, path, target, capability)


def _verdict(translators: Translators, path: str, target: str, capability: int | None) -> Verdict:
    findings = Findings()
    parts = Program(path, findings).parts
    callers = _check_calls([part.file for part in parts], findings)
    code = [each for part in parts for each in part.code]
    jobs = load_kernels(translators, code, capability, findings)
    run_jobs(translators, "checking", lambda it, name: it.check(name, target), jobs, findings)
    files = [part.file.name for part in parts if part.code or part.file.name in callers]
    grouped = findings.grouped()
    if not files and not grouped:
        findings.notes.append("it does not use CUDA, unless through a library that it opens later")
    return Verdict(path, not grouped, files, len(jobs), grouped, findings.notes)


def _check_calls(files: list[File], findings: Findings) -> set[str]:
    """Gives the names of the files that call CUDA."""
    uses: dict[str, set[str]] = {}
    defined: set[str] = set()
    for file in files:
        if file.format is not Format.ELF or not calls.mentions_cuda(file):
            continue
        try:
            symbols, static = calls.symbols(file), calls.static_calls(file)
        except FormatError as error:
            findings.add_unreadable(file.name, error)
        except UnknownCudart as error:
            cause, _, advice = str(error).partition("\n  help: ")
            findings.add("library", cause, advice, Subject(file.name, ""))
        else:
            uses[file.name] = symbols.imported | (static or set())
            defined |= symbols.defined
            if static is None and calls.opens_driver(file):
                findings.notes.append(f"{file.name} looks up the driver's functions as it runs")

    known = {export.symbol for export in EXPORTS}
    implemented = {export.symbol for export in EXPORTS if is_implemented(export)}
    # A function that is merely named like CUDA's may be another library's own.
    missing = {name for used in uses.values() for name in used} - implemented - (defined - known)
    cause = "this CUDA function is not implemented"
    advice = "it returns an error, so the program runs only if it avoids or survives the call"
    for path, used in uses.items():
        for name in sorted(used & missing):
            library = library_of(name)
            if library is None:
                findings.add("call", cause, advice, Subject(path, name))
            elif not library.implements(name):
                whole = f"{library.title} loads, but is not implemented"
                own = whole if library.only_loads else cause.replace("CUDA", library.title)
                findings.add("call", own, advice, Subject(path, name))
    return {path for path, used in uses.items() if used}
