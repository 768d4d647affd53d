"""Describes the device code in files, and writes it out: the work of `zluda dump`."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial

from fatbin import container, cubin, files, payload
from fatbin.container import FormatError, Kind
from fatbin.names import demangle
from fatbin.scan import Fatbin, Scan
from translator.errors import TranslationError
from zluda.output_files import Names, write_file
from zluda.parallel import run_forked
from zluda.reports import Entry, File, Kernel, Module, Parameter, Request

_PARALLEL_BYTES = 4 << 20
_MAX_PROBLEMS = 20


@dataclass
class _Result:
    entries: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def matches(pattern: str | None, *names: str) -> bool:
    """Whether a name contains the pattern, taken literally or with the shell's wildcards."""
    return pattern is None or any(pattern in n or fnmatchcase(n, f"*{pattern}*") for n in names)


def inspect(paths: Iterable[str], request: Request) -> Iterator[File]:
    """Of the files in folders and archives, leaves out the sound ones without device code."""
    stems = Names()
    if request.folder is not None:
        os.makedirs(request.folder, exist_ok=True)
    for path in paths:
        for file in files.open_path(path):
            if isinstance(file, files.Unreadable):
                yield File(file.name, files.Format.UNKNOWN.value, [], [file.problem])
                continue
            report = _inspect_file(file, request, stems)
            if report.modules or report.problems or file.name == path:
                yield report


def _inspect_file(file: files.File, request: Request, stems: Names) -> File:
    scan = Scan(file)
    # As with cuobjdump, a file that has fatbin sections is taken to mean those.
    fatbins = [f for f in scan.fatbins if request.everything or not f.loose] or scan.fatbins
    stem = stems.claim(file.base_name) if fatbins else ""
    size = sum(entry.size for fatbin in fatbins for entry in fatbin.entries)
    with_kernels = size <= request.kernel_limit
    jobs = [
        partial(_Reader(request, with_kernels, f"{stem}.{number}").read, fatbin)
        for number, fatbin in enumerate(fatbins, 1)
    ]
    is_heavy = size > _PARALLEL_BYTES and (with_kernels or request.folder is not None)
    results = run_forked(jobs) if is_heavy else [job() for job in jobs]
    modules = [
        Module(number, fatbin.offset, result.entries)
        for number, (fatbin, result) in enumerate(zip(fatbins, results, strict=True), 1)
        if result.entries
    ]
    problems = [*map(str, scan.problems), *(p for result in results for p in result.problems)]
    if len(problems) > _MAX_PROBLEMS:
        problems[_MAX_PROBLEMS:] = [f"and {len(problems) - _MAX_PROBLEMS} more problems"]
    return File(file.name, file.format.value, modules, problems, len(scan.fatbins) - len(fatbins))


class _Reader:
    """Reads one fatbin, decoding only the entries whose content is needed."""

    def __init__(self, request: Request, with_kernels: bool, stem: str) -> None:
        self._request = request
        self._with_kernels = with_kernels
        self._stem = stem
        self._names = Names()
        self._result = _Result()

    def read(self, fatbin: Fatbin) -> _Result:
        wants_embedded = self._request.only != Kind.CUBIN.value and all(
            stored.kind is not Kind.PTX for stored in fatbin.entries
        )
        for stored in fatbin.entries:
            try:
                self._read_entry(stored, wants_embedded and stored.kind is Kind.CUBIN)
            except FormatError as error:
                self._complain(stored.kind.value, stored.offset, error)
        return self._result

    def _read_entry(self, stored: container.Entry, wants_embedded: bool) -> None:
        request, entry = self._request, _from_header(stored)
        wanted = request.only in (None, entry.kind)
        needs_content = self._with_kernels or request.folder is not None or request.contents
        is_bare_ptx = stored.kind is Kind.PTX and not stored.architecture.number
        if not (needs_content or is_bare_ptx) or stored.kind not in (Kind.PTX, Kind.CUBIN):
            self._result.entries += [entry] if wanted and request.pattern is None else []
        elif wanted or wants_embedded:
            content = payload.decode(stored)
            if wanted and not self._take(entry, content, self._with_kernels or is_bare_ptx):
                return
            for text in cubin.embedded_ptx(content) if wants_embedded else ():
                inner = _from_header(container.bare_entry(Kind.PTX, memoryview(text), entry.offset))
                self._take(replace(inner, embedded=True), text, describe=True)

    def _take(self, entry: Entry, content: bytes, describe: bool) -> bool:
        """Adds the entry to the result if it has what was asked for. False if it is damaged."""
        request, sound = self._request, True
        try:
            if describe:
                found = _ptx_kernels(entry, content) if entry.kind == "ptx" else _kernels(content)
                kept = [k for k in found if matches(request.pattern, k.name, k.demangled)]
                entry.kernels = kept if self._with_kernels else None
        except (FormatError, TranslationError) as error:
            self._complain(entry.kind, entry.offset, error)
            sound = False
        if request.pattern is None or entry.kernels:
            self._result.entries.append(entry)
            entry.content = content if request.contents else None
            if request.folder is not None:
                name = f"{self._stem}.{self._names.claim(entry.target, f'.{entry.kind}')}"
                entry.file = write_file(request.folder, name, content)
        return sound

    def _complain(self, kind: str, offset: int, error: Exception) -> None:
        is_located = isinstance(error, FormatError) and error.offset == offset
        prefix = "" if is_located else f"offset {offset:#x}: in this {kind}, "
        self._result.problems.append(f"{prefix}{error}")


def _from_header(stored: container.Entry) -> Entry:
    architecture = container.architecture_of(stored)
    is_versioned = stored.kind is Kind.PTX and architecture.number
    return Entry(
        stored.kind.value,
        str(architecture) if architecture.number else "unknown",
        "{}.{}".format(*stored.version) if is_versioned else None,
        stored.compression.value,
        stored.offset,
        len(stored.payload),
        stored.size,
    )


def _ptx_kernels(entry: Entry, text: bytes) -> list[Kernel]:
    """Also sets the entry's target and version, which only the text gives for bare PTX."""
    from translator.ptx import PtxModule
    from translator.ptx.declarations import lay_out

    module = PtxModule(text)
    entry.target, entry.ptx_version = module.architecture, "{}.{}".format(*module.version)
    return [
        Kernel(
            kernel.name,
            demangle(kernel.name),
            [Parameter(p.start, p.stop - p.start) for p in lay_out(kernel.signature.parameters)],
            module.shared_bytes(kernel.name),
            None,
            kernel.extent.stop - kernel.extent.start,
        )
        for kernel in module.kernels()
    ]


def _kernels(content: bytes) -> list[Kernel]:
    return [
        Kernel(name, demangle(name), [Parameter(*p) for p in parameters], shared, registers, size)
        for name, parameters, shared, registers, size in cubin.kernels(content)
    ]
