"""Level 1: vectors."""

from typing import Any

from runtime.core.streams import Stream
from runtime.kernel_record import LANES
from runtime.libc import round_up
from runtime.libraries import kernels
from runtime.libraries.blas import algebra
from runtime.libraries.blas.calls import Call, routines
from runtime.libraries.blas.handles import SCRATCH_BYTES
from runtime.libraries.blas.jobs import Job, pieces
from runtime.libraries.blas.precisions import require_floats, widened
from runtime.libraries.blas.views import ABSENT, REAL_PARTS, View, form_of
from runtime.library_records import ELEMENT_BYTES, PARTIAL_BYTES, Element, Reduction
from runtime.status import Status, require

_PARTIALS = 1024
"""Where the blocks of a reduction leave theirs. Numbers for the host lie before, in the scratch."""
_MOST_BLOCKS = (SCRATCH_BYTES - _PARTIALS) // PARTIAL_BYTES
_SHORTEST_SHARE = 8192
_STAGED_BYTES = 64
_MODIFIED_ROTATION = 5


@routines(
    "{S,D,C,Z}axpy: n alpha x incx y incy",
    "AxpyEx: n alpha alpha_type x x_type incx y y_type incy execution",
)
def axpy(call: Call) -> None:
    compute, x, y = _vectors(call)
    alpha = call.scalar("alpha", call.type_of("alpha"))
    algebra.combine(call.stream, Job(compute, call.n, a=x, c=y, d=y, alpha=alpha))


@routines(
    "{S,D,C,Z,Cs,Zd}scal: n alpha x incx", "ScalEx: n alpha alpha_type x x_type incx execution"
)
def scal(call: Call) -> None:
    compute, x, _ = _vectors(call)
    is_real = call.name in ("Csscal", "Zdscal")
    alpha = call.scalar("alpha", REAL_PARTS[compute] if is_real else call.type_of("alpha"))
    # As b, a factor of 0 leaves a NaN in place.
    algebra.combine(call.stream, Job(compute, _forwards(call), a=x, b=alpha, d=x))


@routines("{S,D,C,Z}copy: n x incx y incy", "CopyEx: n x x_type incx y y_type incy")
def copy(call: Call) -> None:
    compute, x, y = _vectors(call)
    algebra.combine(call.stream, Job(compute, call.n, a=x, d=y))


@routines("{S,D,C,Z}swap: n x incx y incy", "SwapEx: n x x_type incx y y_type incy")
def swap(call: Call) -> None:
    _rotate(call, ABSENT, ABSENT)


@routines(
    "{S,D,C,Z,Cs,Zd}rot: n x incx y incy alpha beta",
    "RotEx: n x x_type incx y y_type incy alpha beta alpha_type execution",
)
def rot(call: Call) -> None:
    sine = call.type_of("alpha")
    real = REAL_PARTS.get(sine, sine)
    sine = real if call.name in ("Csrot", "Zdrot") else sine
    _rotate(call, call.scalar("alpha", real), call.scalar("beta", sine))


@routines(
    "{S,D}rotm: n x incx y incy alpha",
    "RotmEx: n x x_type incx y y_type incy alpha alpha_type execution",
)
def rotm(call: Call) -> None:
    _rotate(call, call.scalar("alpha", call.type_of("alpha"), _MODIFIED_ROTATION), ABSENT)


@routines("{S,D,C,Z}rotg: a b c result", has_wide_twins=False)
def rotg(call: Call) -> None:
    element = call.element
    real = REAL_PARTS.get(element, element)
    numbers = {"a": (call.a, element), "b": (call.b, element), "c": (call.c, real)}
    _find_rotation(call, "rotations.find", {**numbers, "d": (call.result, element)}, 1)


@routines("{S,D}rotmg: a b c alpha result", has_wide_twins=False)
def rotmg(call: Call) -> None:
    pointers = {"a": call.a, "b": call.b, "c": call.c, "alpha": call.alpha, "d": call.result}
    numbers = {name: (pointer, call.element) for name, pointer in pointers.items()}
    _find_rotation(call, "rotations.find_modified", numbers, _MODIFIED_ROTATION)


@routines(
    "{Sdot,Ddot,Cdotu,Cdotc,Zdotu,Zdotc}: n x incx y incy result",
    "Dot{,c}Ex: n x x_type incx y y_type incy result result_type execution",
)
def dot(call: Call) -> None:
    compute, x, y = _vectors(call)
    job = Job(compute, call.n, a=x.conjugated("otc" in call.name), b=y, options=Reduction.DOT)
    _reduce(call, job, call.type_of("result"))


@routines(
    "{S,D,Sc,Dz}{nrm2,asum}: n x incx result",
    "{Nrm2,Asum}Ex: n x x_type incx result result_type execution",
)
def measure(call: Call) -> None:
    compute, x, _ = _vectors(call)
    reduction = Reduction.NORM if "rm2" in call.name else Reduction.ABSOLUTE_SUM
    result = call.type_of("result")
    job = Job(compute, _forwards(call), a=x, options=reduction)
    _reduce(call, job, REAL_PARTS.get(result, result))


@routines("I{s,d,c,z}a{max,min}: n x incx result", "Ia{max,min}Ex: n x x_type incx result")
def find_extreme(call: Call) -> None:
    compute, x, _ = _vectors(call)
    reduction = Reduction.LARGEST if "max" in call.name else Reduction.SMALLEST
    index = Element.I64 if call.is_wide else Element.I32
    _reduce(call, Job(compute, _forwards(call), a=x, options=reduction), index)


def _vectors(call: Call) -> tuple[Element, View, View]:
    """What to compute with, x, and y if there is one."""
    element = call.type_of("x")
    require_floats(element, call.type_of("y") if call.has("y") else element)
    y = call.vector("y", call.n) if call.has("y") else ABSENT
    return widened(element), call.vector("x", call.n), y


def _forwards(call: Call) -> int:
    """The routines of one vector take it to be empty unless its step is positive."""
    return call.n if call.incx > 0 else 0


def _rotate(call: Call, alpha: View, beta: View) -> None:
    compute, x, y = _vectors(call)
    job = Job(compute, call.n, c=x, d=y, alpha=alpha, beta=beta)
    job.launch_by_entries(call.stream, "rotations.rotate")


def _reduce(call: Call, job: Job, result: Element) -> None:
    require(call.result)
    stream, is_for_host = _stream_for_results(call)
    scratch = call.handle.scratch(stream)
    answer = View(form_of(result), scratch if is_for_host else call.result)
    share = max(round_up(pieces(job.rows, _MOST_BLOCKS), LANES), _SHORTEST_SHARE)
    blocks = pieces(job.rows, share)
    if blocks > 1:
        partials = View(form_of(job.compute), scratch + _PARTIALS)
        job._replace(depth=share, c=partials).launch(stream, "reductions.reduce", blocks, LANES)
        job = Job(job.compute, blocks, c=partials, options=job.options)
    job._replace(depth=job.rows, d=answer).launch(stream, "reductions.reduce", 1, LANES)
    if is_for_host:
        kernels.copy(stream, call.result, scratch, ELEMENT_BYTES[result])


def _find_rotation(
    call: Call, kernel: str, numbers: dict[str, tuple[int, Element]], results: int
) -> None:
    """`numbers` are the operands' pointers and types. d has room for so many results."""
    require(all(pointer for pointer, _ in numbers.values()))
    stream, is_for_host = _stream_for_results(call)
    operands: dict[str, Any] = {}
    staged = []
    for index, (name, (pointer, element)) in enumerate(numbers.items()):
        place = call.handle.scratch(stream) + index * _STAGED_BYTES if is_for_host else pointer
        operands[name] = View(form_of(element), place, 1)
        size = ELEMENT_BYTES[element] * (results if name == "d" else 1)
        if is_for_host:
            kernels.copy(stream, place, pointer, size)
            staged += [(pointer, place, size)] if name != "alpha" else []
    Job(call.element, 1)._replace(**operands).launch(stream, kernel, 1, 1)
    for pointer, place, size in staged:
        kernels.copy(stream, pointer, place, size)


def _stream_for_results(call: Call) -> tuple[Stream, bool]:
    """And whether the host waits for them, which a graph cannot do."""
    stream, is_for_host = call.stream, not call.handle.device_pointers
    if is_for_host and stream.capture:
        raise stream.capture.invalidate(Status.CAPTURE_UNSUPPORTED)
    return stream, is_for_host
