"""cuRAND's functions."""

from __future__ import annotations

from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.parameters import Out, Pointer, Ref
from runtime.core.streams import Stream
from runtime.libraries.catalog import OwnStatus
from runtime.libraries.rand.generators import Generator, Ordering
from runtime.library_records import Distribution, Element, Engine, Forms
from runtime.native import f32, f64, i32, u32, u64
from runtime.status import CudaError, require, unsupported

_RELEASE = 10, 4, 0
_DEFAULT_ENGINE = 100
_MISSING_ENGINES = {
    141: "MTGP32",
    142: "MT19937",
    **dict.fromkeys(range(200, 205), "Sobol"),
}


class Own(OwnStatus):
    TYPE_ERROR = 103
    LENGTH_NOT_MULTIPLE = 105


@api
def curandCreateGenerator(kind: i32) -> Out[Generator]:
    return Generator(_engine(kind), is_for_host=False)


@api
def curandCreateGeneratorHost(kind: i32) -> Out[Generator]:
    return Generator(_engine(kind), is_for_host=True)


@api
def curandDestroyGenerator(generator: Generator) -> None:
    generator.destroy()


@api
def curandSetStream(generator: Generator, stream: Pointer) -> None:
    generator.stream = stream


@api
def curandSetPseudoRandomGeneratorSeed(generator: Generator, seed: u64) -> None:
    generator.seed, generator.is_seeded = seed, False


@api
def curandSetGeneratorOffset(generator: Generator, offset: u64) -> None:
    generator.offset, generator.is_seeded = offset, False


@api
def curandSetGeneratorOrdering(generator: Generator, ordering: Ordering) -> None:
    require(ordering is not Ordering.DYNAMIC or not generator.is_for_host)
    require(ordering is not Ordering.SEEDED or generator.engine is Engine.XORWOW)
    if ordering is Ordering.SEEDED:
        raise unsupported("cuRAND's seeded ordering")
    generator.ordering, generator.is_seeded = ordering, False


@api
def curandGenerateSeeds(caller: Caller, generator: Generator) -> None:
    generator.is_seeded = False
    generator.start(_stream(caller, generator))


@api
def curandGenerate(caller: Caller, generator: Generator, output: Pointer, count: u64) -> None:
    _generate(caller, generator, Element.F32, Distribution.BITS, output, count)


@api
def curandGenerateUniform(
    caller: Caller, generator: Generator, output: Pointer, count: u64
) -> None:
    _generate(caller, generator, Element.F32, Distribution.UNIFORM, output, count)


@api
def curandGenerateUniformDouble(
    caller: Caller, generator: Generator, output: Pointer, count: u64
) -> None:
    _generate(caller, generator, Element.F64, Distribution.UNIFORM, output, count)


@api
@also("curandGenerateLogNormal")
def curandGenerateNormal(
    caller: Caller, generator: Generator, output: Pointer, count: u64, mean: f32, deviation: f32
) -> None:
    _generate(caller, generator, Element.F32, _normal(caller), output, count, mean, deviation)


@api
@also("curandGenerateLogNormalDouble")
def curandGenerateNormalDouble(
    caller: Caller, generator: Generator, output: Pointer, count: u64, mean: f64, deviation: f64
) -> None:
    _generate(caller, generator, Element.F64, _normal(caller), output, count, mean, deviation)


@api
@also("curandSetQuasiRandomGeneratorDimensions")
def curandGenerateLongLong(generator: Generator) -> None:
    """Only quasirandom generators take these."""
    raise CudaError(Own.TYPE_ERROR)


@api
def curandGetVersion() -> Out[i32]:
    major, minor, patch = _RELEASE
    return 1000 * major + 100 * minor + patch


@api
def curandGetProperty(part: u32, value: Ref[i32]) -> None:
    require(part < len(_RELEASE))
    value.set(_RELEASE[part])


def _engine(kind: int) -> Engine:
    if kind in _MISSING_ENGINES:
        raise unsupported(f"cuRAND's {_MISSING_ENGINES[kind]} generator")
    require(kind in (_DEFAULT_ENGINE, *Engine), Own.TYPE_ERROR)
    return Engine.XORWOW if kind == _DEFAULT_ENGINE else Engine(kind)


def _normal(caller: Caller) -> Distribution:
    return Distribution.LOG_NORMAL if "Log" in caller.export.symbol else Distribution.NORMAL


def _stream(caller: Caller, generator: Generator) -> Stream:
    return caller.context().loader if generator.is_for_host else caller.stream(generator.stream)


def _generate(
    caller: Caller,
    generator: Generator,
    element: Element,
    distribution: Distribution,
    output: int,
    count: int,
    mean: float = 0,
    deviation: float = 1,
) -> None:
    require(not generator.gives_pairs(distribution) or count % 2 == 0, Own.LENGTH_NOT_MULTIPLE)
    if count:
        forms = Forms(element, distribution)
        generator.generate(_stream(caller, generator), forms, output, count, mean, deviation)
