"""The process in which an application's kernels are translated, so that LLVM stays out of it."""

import gc
import os
import select
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

from fatbin import payload
from fatbin.container import Architecture, Compression, Entry, FormatError, Kind
from fatbin.names import demangle
from runtime.kernel_record import CompiledKernel, KernelRecord, ModuleRecord, Parameter
from runtime.worker_protocol import (
    HEADER_BYTES,
    SEND_SOURCE,
    Code,
    Failure,
    Question,
    Refusal,
    decode,
    encode,
    frame,
    framed_size,
)
from translator.errors import TranslationError
from translator.lookahead import Lookahead
from translator.ptx import PtxModule

Source = tuple[Code, ...]

_IDLE_SECONDS = 60
"""After this long without a question it gives its memory back. The next one starts another."""
_INDEXED_MODULES = 8
_MOST_HELPERS, _MODULES_AHEAD = 4, 3
_MOST_KERNELS_AHEAD = 64
"""A program launches few of a larger module's kernels."""
_RECURSION_LIMIT = 20_000
_COLLECTION_THRESHOLDS = (200_000, 20, 100)
"""With Python's own, looking for cycles in the IR takes a third of the time."""

_sources: dict[str, Source] = {}
"""Those that were asked about last, the latest at the end."""


class _NoPtx(Exception):
    """A cubin that was built without line information."""


class _Foresight:
    """Answers from what idle cores have translated meanwhile, where it can."""

    def __init__(self, helpers: int) -> None:
        self._helpers = min(helpers, _MOST_HELPERS)
        self._lookaheads: dict[tuple[Source, str, int], Lookahead] = {}

    def answer(self, question: Question) -> bytes:
        if question.topic != "compile" or not self._helpers:
            return _answer(question)
        with suppress(Exception):  # The question itself will meet the same trouble, and name it.
            if ready := self._take(question.source, *question.details):
                return ready
        return _answer(question)

    def _take(self, source: Source, name: Any, target: Any, variant: Any) -> bytes | None:
        if known := self._lookaheads.get((source, target, variant)):
            return known.take(name)
        names = [kernel.name for kernel in _module(source).kernels()]
        if 1 < len(names) <= _MOST_KERNELS_AHEAD and not self._has_begun(source):
            import translator.pipeline  # noqa: F401  # Once, for all the helpers.

            if len(self._lookaheads) == _MODULES_AHEAD:
                self._lookaheads.pop(next(iter(self._lookaheads))).close()
            after = names.index(name)
            self._lookaheads[source, target, variant] = Lookahead(
                names[after + 1 :] + names[:after],
                lambda other: encode(_compile(source, other, target, variant)),
                self._helpers,
            )
        return None

    def _has_begun(self, source: Source) -> bool:
        return any(key[0] == source for key in self._lookaheads)


def serve(cores: int) -> None:
    """Answers questions on the socket that is its standard input, until the application goes."""
    _let_go_of_application()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    gc.set_threshold(*_COLLECTION_THRESHOLDS)
    channel = socket.socket(fileno=0)
    threading.Thread(target=_exit_on_hang_up, daemon=True).start()
    foresight = _Foresight(helpers=cores - 1)
    questions = channel.makefile("rb")
    while True:
        if not select.select([channel], [], [], _IDLE_SECONDS)[0]:
            # A question that is already here is still answered; a later one fails to be sent.
            channel.shutdown(socket.SHUT_RD)
        size = framed_size(questions.read(HEADER_BYTES))
        question = questions.read(size)
        if not size or len(question) < size:
            os._exit(0)
        channel.sendall(frame(answer(question, foresight.answer)))


def _answer(question: Question) -> bytes:
    try:
        result = ANSWERS[question.topic](question.source, *question.details)
    except TranslationError as error:
        cause = (error.message, error.help, error.line, error.instruction)
        result = Refusal(Failure.INVALID_PTX.value, *cause)
    except FormatError as error:
        result = Refusal(Failure.INVALID_IMAGE.value, f"an entry is damaged: {error.problem}")
    except _NoPtx:
        result = Refusal(Failure.NO_PTX.value, "the cubin holds no PTX")
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        fault = f"{type(error).__name__} at {os.path.basename(place.filename)}:{place.lineno}"
        detail = " ".join(str(error).split())[:300]
        message = f"the translator failed ({fault}): {detail}"
        result = Refusal(Failure.NO_TRANSLATOR.value, message, "this is a bug: please report it")
    return encode(result)


def answer(encoded: bytes, answerer: Callable[[Question], bytes] = _answer) -> bytes:
    question: Question = decode(encoded)
    if question.key:
        if not (source := _sources.pop(question.key, question.source)):
            return SEND_SOURCE
        _sources[question.key] = source
        if len(_sources) > _INDEXED_MODULES:
            del _sources[next(iter(_sources))]
        question = question._replace(source=source)
    return answerer(question)


def _record(source: Source) -> ModuleRecord:
    return _module(source).record()


def _ptx(source: Source) -> bytes:
    return _module(source).text


def _link(source: Source) -> bytes:
    """The first unit, and those of the rest that it needs. A cubin needs all its kernels."""
    from fatbin.cubin import kernels
    from translator.ptx.link import link_ptx, needed_spares

    first, texts = source[0], _texts(source[0])
    wanted = kernels(_content(first)) if first.kind == Kind.CUBIN.value else []
    texts += needed_spares(texts, _all_texts(source[1:]), (kernel.name for kernel in wanted))
    if not texts:
        raise _NoPtx
    return link_ptx(texts)


def _compile(source: Source, name: str, target: str, variant: int) -> CompiledKernel:
    from translator.pipeline import compile_kernel

    return compile_kernel(_module(source), name, target, variant)


def _check(source: Source, name: str, target: str) -> None:
    from translator.pipeline import check_kernel

    check_kernel(_module(source), name, target)


def _show(source: Source, name: str, target: str, stage: str) -> str:
    if stage == "ptx":
        return _module(source).kernel_text(name)
    from translator.pipeline import show_kernel

    return show_kernel(_module(source), name, target, stage)


def _place(source: Source, line: int) -> str:
    from translator.ptx.positions import source_lines

    return ", inlined at ".join(map(str, source_lines(_module(source), line)))


def _library(
    _: Source, name: str, size: int, threads: int, target: str, variant: int, *forms: int
) -> CompiledKernel:
    from translator.kernels.translate import translate

    return translate(
        KernelRecord(name, (Parameter(0, size),), threads, None), forms, target, variant
    )


def _openblas(_: Source) -> bytes:
    """The private interpreter cannot find packages. Importing this one would load the library."""
    package = find_spec("scipy_openblas32")
    folder = os.path.dirname(package.origin or "") if package else os.devnull
    return os.fsencode(f"{folder}/lib/libscipy_openblas.so")


ANSWERS: dict[str, Callable[..., Any]] = {
    "record": _record,
    "ptx": _ptx,
    "link": _link,
    "compile": _compile,
    "check": _check,
    "show": _show,
    "place": _place,
    "library": _library,
    "openblas": _openblas,
    "demangle": lambda _, name: demangle(name),
}


@lru_cache(maxsize=_INDEXED_MODULES)
def _module(source: Source) -> PtxModule:
    texts = _all_texts(source)
    if not texts:
        raise _NoPtx
    if len(texts) == 1:
        return PtxModule(texts[0])
    from translator.ptx.link import link_ptx

    return PtxModule(link_ptx(texts))


def _all_texts(source: Source) -> list[bytes]:
    return [text for code in source for text in _texts(code)]


def _texts(code: Code) -> list[bytes]:
    if code.kind == Kind.PTX.value:
        return [_content(code)]
    from fatbin.cubin import embedded_ptx

    return embedded_ptx(_content(code))


def _content(code: Code) -> bytes:
    kind, compression = Kind(code.kind), Compression(code.compression)
    stored = memoryview(code.payload)
    return payload.decode(Entry(kind, Architecture(0), (0, 0), compression, code.size, 0, stored))


def _let_go_of_application() -> None:
    """A pipe that stayed open here would keep its reader waiting; a folder, its disk mounted."""
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    os.chdir("/")
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def _exit_on_hang_up() -> None:
    """Ends the worker with its application, also in the middle of a long translation."""
    watch = select.poll()
    watch.register(0, select.POLLHUP)
    watch.poll()
    os._exit(0)
