"""Turns what an application hands to CUDA into module records and compiled kernels.

Answers come from the disk cache, or else from the translator, which runs in another process.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

from fatbin import container
from fatbin.container import Architecture, Entry, FormatError, Kind
from runtime import cache, fingerprints
from runtime.kernel_record import CompiledKernel, ModuleRecord
from runtime.worker_client import WorkerLost
from runtime.worker_protocol import SEND_SOURCE, Code, Failure, Question, Refusal, decode, encode

__all__ = ["Failure", "Image", "Module", "TranslationFailure", "Translator", "no_ptx"]

_LISTINGS = ("ptx", "show")
"""Topics whose answers are for people to read, and not worth their room in the cache."""
_REBUILD_ADVICE = (
    "rebuild it with nvcc -arch=sm_80, or install a build that has PTX, "
    "such as conda-forge's PyTorch 2.10"
)
_CACHED_CUBIN_ADVICE = (
    "if the program cached it in a run on NVIDIA's driver, delete that cache; else build it with "
    "-lineinfo, which NVCC_APPEND_FLAGS=-lineinfo does for a program that runs nvcc itself"
)


class TranslationFailure(Exception):
    """Its text names the thing, the cause and the way out."""

    def __init__(self, subject: str, refusal: Refusal) -> None:
        super().__init__(subject, refusal)
        self.subject = subject
        self.refusal = refusal
        self.kind = Failure(refusal.failure)

    def __str__(self) -> str:
        _, cause, advice, line, instruction = self.refusal
        lines = [self.subject, f"  line {line}: {cause}" if line else f"  {cause}"]
        lines += [f"    {instruction}"] if instruction else []
        lines += [f"  help: {advice}"] if advice else []
        return "\n".join(map(container.printable, lines))


class Source:
    """One way to get a module's PTX: an entry for each of its units."""

    def __init__(self, *entries: Entry) -> None:
        self.entries = entries
        self.architecture = max(entry.architecture for entry in entries)

    @cached_property
    def key(self) -> str:
        headers = (f"{e.kind} {e.compression} {e.size}" for e in self.entries)
        return cache.digest(*headers, *(entry.payload for entry in self.entries))

    def code(self) -> tuple[Code, ...]:
        return tuple(
            Code(e.kind.value, e.compression.value, e.size, bytes(e.payload)) for e in self.entries
        )


class Image:
    """A module's device code in all its forms. `origin` is the file to name in messages."""

    def __init__(
        self, origin: str, entries: Sequence[Entry], linked: Iterable[Sequence[Entry]] = ()
    ) -> None:
        self.origin = origin
        self.entries = entries
        self._linked = [ptx for unit in linked if (ptx := _of_kind(Kind.PTX, unit))]

    @classmethod
    def at(cls, address: int, origin: str, copy: bool = False) -> Self:
        """Reads a fatbin or its wrapper, a cubin or PTX. Copy what the application may free."""

        def read(data: memoryview) -> list[Entry]:
            return container.image_entries(memoryview(bytes(data)) if copy else data)

        try:
            linked = map(read, container.linked_images_at(address))
            return cls(origin, read(container.image_at(address)), linked)
        except FormatError as error:
            raise _damaged(origin, error) from None

    @classmethod
    def of(cls, data: bytes, origin: str) -> Self:
        try:
            return cls(origin, container.image_entries(memoryview(data)))
        except FormatError as error:
            raise _damaged(origin, error) from None

    @classmethod
    def linked(cls, images: Sequence["Image"], origin: str) -> Self:
        """What linking these gives. One that has no PTX stands alone, so that loading says so."""
        for image in images:
            if len(images) == 1 or not _of_kind(Kind.PTX, image.entries):
                return cls(origin, image.entries)
        return cls(origin, [], [image.entries for image in images])

    @property
    def lowest_target(self) -> int:
        """The oldest architecture that its PTX serves, or 0 where the headers name none."""
        # Over all linked units: libcudadevrt's only PTX is for the newest architecture.
        entries = _of_kind(Kind.PTX, self.every_entry())
        return min((entry.architecture.number for entry in entries), default=0)

    def every_entry(self) -> list[Entry]:
        """Its own, and the PTX of the units that were linked into it."""
        return [*self.entries, *(entry for unit in self._linked for entry in unit)]

    def sources(self, capability: int) -> list[Source]:
        """Best first. Cubins come last: only one built with line information holds its PTX."""
        cubins = _ranked(_of_kind(Kind.CUBIN, self.entries), capability)
        return self._ptx_sources(capability) + [Source(cubin) for cubin in cubins]

    def _ptx_sources(self, capability: int) -> list[Source]:
        own = _ranked(_of_kind(Kind.PTX, self.entries), capability)
        if own or not self._linked:
            return [Source(entry) for entry in own]
        return [Source(*(_ranked(unit, capability)[0] for unit in self._linked))]


class Translator:
    """Thread-safe if `ask` is, which takes an encoded question to `translator.worker.answer`."""

    def __init__(self, fingerprint: str, ask: Callable[[bytes], bytes]) -> None:
        self._ask = ask
        self._processor = fingerprints.processor()
        self._store = None
        # `zluda-run` has refused a bad folder already. If it has gone bad since, we go without.
        with suppress(cache.CacheError):
            self._store = cache.Store(fingerprint)

    def load(self, image: Image, capability: int) -> "Module":
        """Takes the PTX that a device of this capability would, or the next that can be read."""
        sources = image.sources(capability)
        refusals = []
        for position, source in enumerate(sources):
            answer = self.consult("record", source)
            if not isinstance(answer, Refusal):
                return Module(self, image, answer, sources[position:])
            if answer.failure != Failure.NO_PTX:
                refusals.append(answer)
            if answer.failure == Failure.NO_TRANSLATOR:
                break  # Another entry now, and this one next time, would make runs differ.
        refusal = refusals[0] if refusals else no_ptx(image.entries)
        raise TranslationFailure(f"cannot load device code from {image.origin}", refusal)

    def ptx(self, image: Image, capability: int) -> bytes:
        """The text that `load` would use."""
        answer = self.consult("ptx", self.load(image, capability).source)
        if isinstance(answer, Refusal):
            raise TranslationFailure(f"cannot read the PTX of {image.origin}", answer)
        return bytes(answer)

    def demangle(self, name: str) -> str:
        answer = self.consult("demangle", None, name) if name.startswith("_Z") else name
        return container.printable(name if isinstance(answer, Refusal) else answer)

    def consult(self, topic: str, source: Source | None, *details: str | int) -> Any:
        """The answer to a `Question`, or a `Refusal`, from the cache if it is there."""
        key = cache.digest(topic, source.key if source else "", repr(details), self._processor)
        if not self._store or topic in _LISTINGS:
            return self._ask_translator(topic, source, details)
        if (stored := self._store.read(key)) is not None:
            return decode(stored)
        with self._store.turn(key):  # The ranks of a job all want the same kernel at once.
            if (stored := self._store.read(key)) is not None:
                return decode(stored)
            answer = self._ask_translator(topic, source, details)
            if not (isinstance(answer, Refusal) and answer.failure == Failure.NO_TRANSLATOR):
                with suppress(OSError):  # A read-only or full cache only costs time.
                    self._store.write(key, encode(answer))
        return answer

    def _ask_translator(
        self, topic: str, source: Source | None, details: tuple[str | int, ...]
    ) -> Any:
        question = Question(topic, (), details, source.key if source else "")
        try:
            answer = self._ask(encode(question))
            if source and answer == SEND_SOURCE:
                answer = self._ask(encode(question._replace(source=source.code())))
            return decode(answer)
        except WorkerLost as error:
            advice = "if the machine did not run out of memory, please report this"
            return Refusal(Failure.NO_TRANSLATOR.value, f"the translator stopped: {error}", advice)


class Module:
    """An image whose PTX has been chosen. Its kernels are translated one at a time."""

    def __init__(
        self, translator: Translator, image: Image, record: ModuleRecord, sources: list[Source]
    ) -> None:
        self._translator = translator
        self.image = image
        self.record = record
        self.kernels = {kernel.name: kernel for kernel in record.kernels}
        self.source, *others = sources
        self._others = [source for source in others if source.entries[0].kind is Kind.PTX]

    def kernel(self, name: str, target: str, variant: int) -> CompiledKernel:
        compiled: CompiledKernel = self._answer("compile", name, target, variant)
        return compiled

    def check(self, name: str, target: str) -> None:
        """Raises what `kernel` would, short of generating code."""
        self._answer("check", name, target)

    def show(self, name: str, target: str, stage: str) -> str:
        text: str = self._answer("show", name, target, stage)
        return text

    def source_place(self, line: int) -> str:
        """`file:line` behind a line of its PTX, if it was built with `-lineinfo` or `-G`."""
        answer = self._translator.consult("place", self.source, line)
        return "" if isinstance(answer, Refusal) else container.printable(answer)

    def _answer(self, topic: str, name: str, *details: str | int) -> Any:
        answer = self._translator.consult(topic, self.source, name, *details)
        if not isinstance(answer, Refusal):
            return answer
        if answer.failure == Failure.INVALID_PTX:
            for twin in filter(self._is_twin, self._others):
                second = self._translator.consult(topic, twin, name, *details)
                if not isinstance(second, Refusal):
                    return second
            answer = answer._replace(help=self._older_ptx_advice() or answer.help)
        kernel = self._translator.demangle(name)
        raise TranslationFailure(f"cannot run kernel {kernel} from {self.image.origin}", answer)

    def _is_twin(self, other: Source) -> bool:
        # Host code picks tile sizes for the module's architecture, so one kernel may come from
        # elsewhere only if that is the same, as when sm_90 stands in for sm_90a.
        return other.architecture.number == self.source.architecture.number and bool(
            self._translator.consult("record", other) == self.record
        )

    def _older_ptx_advice(self) -> str:
        numbers = [source.architecture.number for source in self._others]
        older = max((n for n in numbers if n < self.source.architecture.number), default=0)
        option = f"--compute-capability {older // 10}.{older % 10}"
        return f"run with {option} to use the program's sm_{older} PTX" if older else ""


def _of_kind(kind: Kind, entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.kind is kind]


def _ranked(entries: Iterable[Entry], capability: int) -> list[Entry]:
    """What the device can run, newest first; then what it cannot, nearest first."""

    def rank(entry: Entry) -> tuple[bool, int, bool]:
        number, suffix = entry.architecture
        fits = _runs_on(entry.architecture, capability)
        return not fits, abs(capability - number), bool(suffix) != fits

    return sorted(entries, key=rank)


def _runs_on(architecture: Architecture, capability: int) -> bool:
    if architecture.suffix == "a":
        return architecture.number == capability
    same_family = architecture.number // 10 == capability // 10
    return architecture.number <= capability and (same_family or not architecture.suffix)


def no_ptx(entries: Sequence[Entry]) -> Refusal:
    forms = []
    for kind, form in ((Kind.CUBIN, "machine code"), (Kind.LTO, "LTO IR")):
        found = sorted({container.architecture_of(entry) for entry in _of_kind(kind, entries)})
        if found:
            forms.append(f"{form} for {', '.join(map(str, found))}")
    is_bare_cubin = any(e.kind is Kind.CUBIN and not e.architecture.number for e in entries)
    return Refusal(
        Failure.NO_PTX.value,
        f"it has no PTX, only NVIDIA {' and '.join(forms)}" if forms else "it has no PTX",
        _CACHED_CUBIN_ADVICE if is_bare_cubin else _REBUILD_ADVICE,
    )


def _damaged(origin: str, error: FormatError) -> TranslationFailure:
    refusal = Refusal(Failure.INVALID_IMAGE.value, str(error))
    return TranslationFailure(f"cannot load device code from {origin}", refusal)
