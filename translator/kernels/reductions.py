"""Vectors to one number: dot products, sums, norms and the places of extremes.

A block is one warp, so that a CPU reads memory in order.
It reduces `depth` of the `rows` entries of a (and b) to a partial result: three sums and an
index. If there is a d, it writes the answer there. If not, it leaves the partial result in c, and a
launch of one block, without an a, merges those.
"""

from typing import Annotated

from runtime.kernel_record import LANES
from runtime.library_records import PARTIAL_BYTES, Element, Form, Reduction, Work
from runtime.native import Array, Record, address, i32, inline, load, record, static, store, u8
from translator.ir import Op
from translator.kernels.generic import FORMS, Real, load_number, store_number
from translator.kernels.matrices import entry
from translator.kernels.numbers import fused, square_root, times, write
from translator.native.intrinsics import act

_NOWHERE = 1 << 62


@record
class _Partials(Record):
    data: Annotated[Array[u8], LANES * PARTIAL_BYTES]


_SHARED = static(_Partials, "partials")


@inline
def reduce(work: Work, thread: int, block: int) -> None:
    x = y = z = Real(0)
    index = _NOWHERE
    first = block * work.depth
    for row in range(first + thread, min(first + work.depth, work.rows), LANES):
        if FORMS.a:
            p, q, r = _terms(work, row)
            where = row
        else:
            p, q, r, where = _load(work.c.start + row * PARTIAL_BYTES)
        x, y, z, index = _merge(x, y, z, index, p, q, r, where)

    own = address(_SHARED) + thread * PARTIAL_BYTES
    distance = LANES // 2
    while distance:
        _store(own, x, y, z, index)
        act(Op.BARRIER)
        if thread < distance:
            p, q, r, where = _load(own + distance * PARTIAL_BYTES)
            x, y, z, index = _merge(x, y, z, index, p, q, r, where)
        act(Op.BARRIER)
        distance >>= 1
    if thread == 0 and FORMS.d:
        _answer(work.d.start, x, y, z, index)
    elif thread == 0:
        _store(work.c.start + block * PARTIAL_BYTES, x, y, z, index)


@inline
def _terms(work: Work, row: int) -> tuple[Real, Real, Real]:
    x, xi = entry(work.a, FORMS.a, work.a.start, row, 0)
    if FORMS.options == Reduction.DOT:
        y, yi = entry(work.b, FORMS.b, work.b.start, row, 0)
        x, xi = times(x, xi, y, yi)
        return x, xi, 0
    if FORMS.options != Reduction.NORM:
        return abs(x) + abs(xi), 0, 0
    # Blue's way: squares of tiny and of huge numbers are scaled, and summed apart.
    size, limit = max(abs(x), abs(xi)), _limit()
    is_tiny, is_huge = size < 1 / limit, size > limit
    scale = _scale() if is_tiny else 1 / _scale() if is_huge else 1
    square = fused(x * scale, x * scale, xi * scale * (xi * scale))
    return square if is_tiny else 0, 0 if is_tiny or is_huge else square, square if is_huge else 0


@inline
def _limit() -> Real:
    return 2.0**40 if FORMS.compute in (Element.F32, Element.C32) else 2.0**480


@inline
def _scale() -> Real:
    return 2.0**88 if FORMS.compute in (Element.F32, Element.C32) else 2.0**600


@inline
def _merge(
    x: Real, y: Real, z: Real, index: int, p: Real, q: Real, r: Real, where: int
) -> tuple[Real, Real, Real, int]:
    if FORMS.options < Reduction.LARGEST:
        return x + p, y + q, z + r, 0
    is_better = p > x if FORMS.options == Reduction.LARGEST else p < x
    is_better |= index == _NOWHERE or (x != x and p == p)  # Any number beats a NaN.
    if where != _NOWHERE and (is_better or (p == x and where < index)):
        return p, 0, 0, where
    return x, 0, 0, index


@inline
def _answer(place: int, x: Real, y: Real, z: Real, index: int) -> None:
    if FORMS.options == Reduction.NORM:
        scale = _scale()
        if z > 0:
            write(FORMS.d, place, square_root(z + y / scale / scale) * scale, 0)
        elif y != 0:
            write(FORMS.d, place, square_root(y + x / scale / scale), 0)
        else:
            write(FORMS.d, place, square_root(x) / scale, 0)
    elif FORMS.options < Reduction.LARGEST:
        write(FORMS.d, place, x, y)
    elif FORMS.d & Form.ELEMENT == Element.I64:
        store(int, place, 0 if index == _NOWHERE else index + 1)
    else:
        store(i32, place, 0 if index == _NOWHERE else index + 1)


@inline
def _load(place: int) -> tuple[Real, Real, Real, int]:
    x, y = load_number(Real, place), load_number(Real, place + 8)
    return x, y, load_number(Real, place + 16), load(int, place + 24)


@inline
def _store(place: int, x: Real, y: Real, z: Real, index: int) -> None:
    store_number(Real, place, x)
    store_number(Real, place + 8, y)
    store_number(Real, place + 16, z)
    store(int, place + 24, index)
