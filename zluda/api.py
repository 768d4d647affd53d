"""The commands as Python functions.

Each call works in a process of its own. The product's other packages have common names, such as
`runtime`, which must not meet the caller's; and the caller's process is spared forks and LLVM.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any, Literal

from zluda import settings
from zluda.reports import Backend, Compilation, File, Listing, Request, Verdict
from zluda.search_path import PRODUCT_ROOT
from zluda.settings import UsageError

StrPath = str | os.PathLike[str]

_BOOT = "import sys; sys.path.insert(0, sys.argv[1]); import zluda.api as api; api._serve()"


def dump(
    *paths: StrPath,
    kernel: str | None = None,
    only: Literal["ptx", "cubin"] | None = None,
    output: StrPath | None = None,
    contents: bool = False,
    kernels: bool = True,
    everything: bool = False,
) -> list[File]:
    """The modules, entries and kernels in files, archives, wheels and folders.

    `kernel` keeps the kernels whose name contains it, and `only` the entries of one kind.
    `output` is a folder to write the entries to; `contents` keeps them in `Entry.content`.
    `kernels=False` lists no kernels, which is much quicker. `everything` adds the fatbins that
    lie outside a file's fatbin sections. Damage is reported in `File.problems`, never raised.
    """
    limit = float("inf") if kernels or kernel is not None else -1
    request = Request(limit, kernel, only, _optional(output), contents, everything)
    files: list[File] = _call("inspection", "inspect", _strings(paths), request)
    return files


def show(
    *paths: StrPath,
    kernel: str | None = None,
    stage: Literal["ptx", "ir", "llvm", "asm"] = "ptx",
    target: str = "cpu",
    compute_capability: str | None = None,
) -> list[Listing]:
    """The text of each kernel whose name contains `kernel`, at a stage of its translation."""
    if stage not in settings.STAGES:
        raise UsageError(f"the stage is one of {', '.join(settings.STAGES)}")
    capability = settings.capability(compute_capability)
    found: list[Listing] = _call(
        "stages", "show", _strings(paths), kernel, stage, target, capability
    )
    return found


def check(
    path: StrPath, *, backend: str | None = None, compute_capability: str | None = None
) -> Verdict:
    """Whether a program will run, with its libraries; and if not, why."""
    options = settings.backend(backend), settings.capability(compute_capability)
    verdicts: list[Verdict] = _call("checking", "check", [os.fspath(path)], *options)
    return verdicts[0]


def compile(
    *paths: StrPath,
    target: str = "cpu",
    output: StrPath | None = None,
    all_shapes: bool = False,
    compute_capability: str | None = None,
) -> Compilation:
    """Translates the kernels of programs and their libraries into the cache, on all cores."""
    options = target, settings.capability(compute_capability), all_shapes, _optional(output)
    result: Compilation = _call("compiling", "compile_ahead", _strings(paths), *options)
    return result


def devices() -> list[Backend]:
    """What each back end finds, or why it finds nothing."""
    backends: list[Backend] = _call("backends", "devices")
    return backends


def _strings(paths: tuple[StrPath, ...]) -> list[str]:
    return [os.fspath(path) for path in paths]


def _optional(path: StrPath | None) -> str | None:
    return None if path is None else os.fspath(path)


def _call(module: str, function: str, *arguments: object) -> Any:
    command = [sys.executable, "-Ic", _BOOT, PRODUCT_ROOT]
    request = pickle.dumps((module, function, arguments))
    result = pickle.loads(subprocess.check_output(command, input=request))
    if isinstance(result, Exception):
        raise result
    return result


def _serve() -> None:
    module, function, arguments = pickle.load(sys.stdin.buffer)
    try:
        result = getattr(import_module(f"zluda.{module}"), function)(*arguments)
        result = list(result) if isinstance(result, Iterator) else result
    except (UsageError, OSError) as error:
        # The caller cannot import the classes of the product's other packages.
        is_ours = type(error).__module__ not in ("builtins", settings.__name__)
        result = OSError(str(error)) if is_ours else error
    pickle.dump(result, sys.stdout.buffer)
