"""cuRAND's functions. A generator is one of ours until it is asked for what only NVIDIA's has."""

from __future__ import annotations

import ctypes

from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.parameters import Out, Pointer, Ref
from runtime.core.handles import Handled
from runtime.core.streams import Stream
from runtime.libraries import kernels
from runtime.libraries.rand import borrowed
from runtime.libraries.rand.borrowed import Own
from runtime.libraries.rand.sequences import Ordering, Sequences
from runtime.library_records import Distribution, Element, Engine, Forms
from runtime.native import address, f32, f64, i32, u32, u64
from runtime.status import require, unsupported

_RELEASE = 10, 4, 0
_ENGINES = {100: Engine.XORWOW, **{int(engine): engine for engine in Engine}}
_BORROWED_ENGINES = {141: "MTGP32", 142: "MT19937", **dict.fromkeys(range(200, 205), "Sobol")}
_FORMS = {
    "curandGenerate": Forms(Element.F32, Distribution.BITS),
    "curandGenerateUniform": Forms(Element.F32, Distribution.UNIFORM),
    "curandGenerateUniformDouble": Forms(Element.F64, Distribution.UNIFORM),
    "curandGenerateNormal": Forms(Element.F32, Distribution.NORMAL),
    "curandGenerateNormalDouble": Forms(Element.F64, Distribution.NORMAL),
    "curandGenerateLogNormal": Forms(Element.F32, Distribution.LOG_NORMAL),
    "curandGenerateLogNormalDouble": Forms(Element.F64, Distribution.LOG_NORMAL),
}
_WIDE_OUTPUTS = "Double", "LongLong"


class Generator(Handled):
    def __init__(self, kind: int, is_for_host: bool) -> None:
        require(kind in _ENGINES or kind in _BORROWED_ENGINES, Own.TYPE_ERROR)
        if kind in _BORROWED_ENGINES:
            borrowed.require_installed(f"the {_BORROWED_ENGINES[kind]} generator")
        super().__init__()
        self.is_for_host = is_for_host
        self.stream = 0
        self.ours = Sequences(_ENGINES.get(kind, Engine.XORWOW))
        self.theirs = borrowed.create(kind) if kind in _BORROWED_ENGINES else 0

    def hand_over(self, feature: str) -> None:
        """NVIDIA's generator can be given our settings, but not our sequences' states."""
        if self.theirs:
            return
        if self.ours.has_drawn:
            raise unsupported(f"{feature} after other numbers from the same seed")
        borrowed.require_installed(feature)
        self.theirs = borrowed.create(self.ours.engine)
        borrowed.call("curandSetPseudoRandomGeneratorSeed", self.theirs, self.ours.seed)
        borrowed.call("curandSetGeneratorOffset", self.theirs, self.ours.offset)
        borrowed.call("curandSetGeneratorOrdering", self.theirs, self.ours.ordering)

    def stream_for(self, caller: Caller) -> Stream:
        return caller.context().loader if self.is_for_host else caller.stream(self.stream)

    def destroy(self) -> None:
        super().destroy()
        self.ours.release()
        if self.theirs:
            borrowed.call("curandDestroyGenerator", self.theirs)


@api
def curandCreateGenerator(kind: i32) -> Out[Generator]:
    return Generator(kind, is_for_host=False)


@api
def curandCreateGeneratorHost(kind: i32) -> Out[Generator]:
    return Generator(kind, is_for_host=True)


@api
def curandDestroyGenerator(generator: Generator) -> None:
    generator.destroy()


@api
def curandSetStream(generator: Generator, stream: Pointer) -> None:
    generator.stream = stream


@api
def curandSetPseudoRandomGeneratorSeed(caller: Caller, generator: Generator, seed: u64) -> None:
    generator.ours.seed = seed
    _restart(caller, generator, seed)


@api
def curandSetGeneratorOffset(caller: Caller, generator: Generator, offset: u64) -> None:
    generator.ours.offset = offset
    _restart(caller, generator, offset)


@api
def curandSetGeneratorOrdering(caller: Caller, generator: Generator, ordering: Ordering) -> None:
    if ordering is Ordering.DYNAMIC and not generator.is_for_host:
        ordering = Ordering.DEFAULT  # It lets the library choose.
    if not generator.theirs:
        require(ordering <= Ordering.LEGACY)
        require(ordering is not Ordering.SEEDED or generator.ours.engine is Engine.XORWOW)
        generator.ours.restart()
    if ordering is Ordering.SEEDED:
        generator.hand_over("the seeded ordering")
    generator.ours.ordering = ordering
    _restart(caller, generator, ordering)


@api
def curandSetQuasiRandomGeneratorDimensions(
    caller: Caller, generator: Generator, dimensions: u32
) -> None:
    require(generator.theirs, Own.TYPE_ERROR)
    _restart(caller, generator, dimensions)


@api
def curandGenerateSeeds(caller: Caller, generator: Generator) -> None:
    _restart(caller, generator)
    if not generator.theirs:
        generator.ours.start(generator.stream_for(caller))


@api
@also("curandGenerateUniform", "curandGenerateUniformDouble", "curandGenerateLongLong")
def curandGenerate(caller: Caller, generator: Generator, output: Pointer, count: u64) -> None:
    _generate(caller, generator, output, count)


@api
@also("curandGenerateLogNormal")
def curandGenerateNormal(
    caller: Caller, generator: Generator, output: Pointer, count: u64, mean: f32, deviation: f32
) -> None:
    _generate(caller, generator, output, count, ctypes.c_float(mean), ctypes.c_float(deviation))


@api
@also("curandGenerateLogNormalDouble")
def curandGenerateNormalDouble(
    caller: Caller, generator: Generator, output: Pointer, count: u64, mean: f64, deviation: f64
) -> None:
    _generate(caller, generator, output, count, ctypes.c_double(mean), ctypes.c_double(deviation))


@api
def curandGeneratePoisson(
    caller: Caller, generator: Generator, output: Pointer, count: u64, rate: f64
) -> None:
    generator.hand_over("Poisson's distribution")
    _generate(caller, generator, output, count, ctypes.c_double(rate))


@api
@also("curandGetDirectionVectors64")
def curandGetDirectionVectors32(caller: Caller, vectors: Pointer, which: i32) -> None:
    borrowed.require_installed(caller.export.symbol)
    borrowed.call(caller.export.symbol, vectors, which)


@api
@also("curandGetScrambleConstants64")
def curandGetScrambleConstants32(caller: Caller, constants: Pointer) -> None:
    curandGetDirectionVectors32(caller, constants, 0)


@api
def curandGetVersion() -> Out[i32]:
    major, minor, patch = _RELEASE
    return 1000 * major + 100 * minor + patch


@api
def curandGetProperty(part: u32, value: Ref[i32]) -> None:
    require(part < len(_RELEASE))
    value.set(_RELEASE[part])


def _restart(caller: Caller, generator: Generator, *setting: int) -> None:
    generator.ours.restart()
    if generator.theirs:
        borrowed.call(caller.export.symbol, generator.theirs, *setting)


def _generate(
    caller: Caller,
    generator: Generator,
    output: int,
    count: int,
    *shape: ctypes.c_float | ctypes.c_double,
) -> None:
    name = caller.export.symbol
    size = count * (8 if name.endswith(_WIDE_OUTPUTS) else 4)
    if generator.theirs and generator.is_for_host:
        borrowed.call(name, generator.theirs, output, count, *shape)
        return
    stream = generator.stream_for(caller)
    if generator.theirs:
        if stream.capture:
            raise unsupported("capturing a generator that runs on the host")
        numbers = ctypes.create_string_buffer(size)
        borrowed.call(name, generator.theirs, address(numbers), count, *shape)
        kernels.copy(stream, output, address(numbers), size)
        return
    require(name in _FORMS, Own.TYPE_ERROR)
    forms, parameters = _FORMS[name], b"".join(map(bytes, shape))
    require(count % 2 == 0 or not generator.ours.gives_pairs(forms), Own.LENGTH_NOT_MULTIPLE)
    if count and generator.is_for_host:
        staging = kernels.reserve(stream.context, size)
        generator.ours.draw(stream, forms, staging.start, count, parameters)
        kernels.copy(stream, output, staging.start, size)
        staging.destroy()
    elif count:
        generator.ours.draw(stream, forms, output, count, parameters)
