"""Gathers the files that make up a program: those that a path names, and their libraries."""

import re
import resource
from typing import NamedTuple

from fatbin.container import FormatError
from fatbin.files import File, Format, Unreadable, open_path
from fatbin.scan import Scan
from interceptor.stand_ins import STAND_INS, file_names
from runtime.libraries.catalog import replaced_library
from zluda import libraries
from zluda.device_code import DeviceCode, device_code
from zluda.findings import Findings
from zluda.reports import Subject

_PROVIDED = set(file_names())
# These talk to the driver through its private tables, so NVIDIA's own copy is of no use.
_NEEDS_NVIDIA_DRIVER = re.compile(
    r"lib(?:cu(?:dnn_|fftw|file|pti|solverMg|tensor)|npp|nvcuvid|nvjpeg|nvidia-|nvinfer|nvshmem)"
)


class Part(NamedTuple):
    file: File
    code: list[DeviceCode]


class Program:
    def __init__(self, path: str, findings: Findings) -> None:
        self.parts: list[Part] = []
        self._findings = findings
        # Each mapped file holds a descriptor, and a folder may have thousands.
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        files = list(open_path(path))
        if not files:
            findings.add_unreadable(path, "it holds no program, library or device code")
        # A library of a folder or a wheel may be needed by a neighbour that has no path to it.
        self._seen = {file.base_name for file in files if isinstance(file, File)}
        queue: list[tuple[File | Unreadable, tuple[str, ...]]] = [(file, ()) for file in files]
        self._is_whole = False
        for file, rpath in queue:
            if isinstance(file, Unreadable):
                findings.add_unreadable(*file)
                continue
            if replaced_library(file.base_name):
                continue
            scan = Scan(file)
            for problem in scan.problems:
                findings.add_unreadable(file.name, problem)
            self.parts.append(Part(file, list(device_code(file.name, scan.fatbins))))
            if file.format is Format.PE and file.name == path:
                self._foreign(file, "it is built for Windows")
            elif file.format is Format.ELF and not scan.problems:
                queue += self._libraries_of(file, rpath)

    def _libraries_of(
        self, file: File, inherited: tuple[str, ...]
    ) -> list[tuple[File | Unreadable, tuple[str, ...]]]:
        try:
            linkage = libraries.linkage(file)
        except FormatError as error:
            return [(Unreadable(file.name, str(error)), ())]
        if linkage.machine != "x64":
            self._foreign(file, f"it is built for {linkage.machine}")
            return []
        self._is_whole |= linkage.is_program
        rpath = inherited if linkage.runpath else (*linkage.rpath, *inherited)
        found = []
        for name in linkage.needed:
            if name in _PROVIDED:
                continue
            if _NEEDS_NVIDIA_DRIVER.match(name):
                cause = "this NVIDIA library is not implemented"
                advice = "build the program without it, if it has such an option"
                self._findings.add("library", cause, advice, Subject(file.name, name))
            elif name not in self._seen:
                self._seen.add(name)
                if path := libraries.find(name, rpath, linkage.runpath):
                    found += [(library, rpath) for library in open_path(path)]
                else:
                    self._missing(file, name)
        return found

    def _missing(self, file: File, name: str) -> None:
        subject = Subject(file.name, name)
        if name.startswith("libcudart"):
            advice = f"rebuild against one of {', '.join(s.soname for s in STAND_INS)}"
            self._findings.add("library", "this release of CUDA is not supported", advice, subject)
        elif self._is_whole:
            advice = "install it, or add its folder to LD_LIBRARY_PATH"
            self._findings.add("library", "the library was not found", advice, subject)
        else:  # Whatever loads this library may have loaded that one before.
            self._findings.notes.append(f"{name}, which {file.name} needs, was not found")

    def _foreign(self, file: File, cause: str) -> None:
        advice = "use its build for Linux on x86-64"
        self._findings.add("platform", cause, advice, Subject(file.name, ""))
