"""Plane rotations of the vectors c and d, and the kernels of one thread that work them out."""

from runtime.library_records import ROWS_PER_BLOCK, THREADS, Matrix, Work
from runtime.native import inline
from translator.kernels.generic import FORMS, Real
from translator.kernels.matrices import entry, put, scalar
from translator.kernels.numbers import fused, is_zero, square_root, times, times_plus

_IDENTITY, _FULL, _UNIT_DIAGONAL, _UNIT_CORNERS = -2, -1, 0, 1
"""The flag of a modified rotation, which says which of its four numbers are given."""
_RESCALE = 4096


@inline
def rotate(work: Work, thread: int, block: int) -> None:
    """By the cosine alpha and the sine beta, or the modified rotation alpha. With neither, swap."""
    first = block * ROWS_PER_BLOCK
    for row in range(first + thread, min(first + ROWS_PER_BLOCK, work.rows), THREADS):
        x, xi = entry(work.c, FORMS.c, work.c.start, row, 0)
        y, yi = entry(work.d, FORMS.d, work.d.start, row, 0)
        if FORMS.beta:
            x, xi, y, yi = _turn(work, x, xi, y, yi)
        elif FORMS.alpha:
            x, y = _turn_modified(work.alpha, x, y)
        else:
            x, xi, y, yi = y, yi, x, xi
        put(work.c, FORMS.c, work.c.start, row, 0, x, xi)
        put(work.d, FORMS.d, work.d.start, row, 0, y, yi)


@inline
def _turn(work: Work, x: Real, xi: Real, y: Real, yi: Real) -> tuple[Real, Real, Real, Real]:
    cosine, _ = scalar(work.alpha, FORMS.alpha, 0)
    s, si = scalar(work.beta, FORMS.beta, 0)
    p, pi = times_plus(s, si, y, yi, cosine * x, cosine * xi)
    q, qi = times_plus(-s, si, x, xi, cosine * y, cosine * yi)
    return p, pi, q, qi


@inline
def _turn_modified(numbers: Matrix, x: Real, y: Real) -> tuple[Real, Real]:
    flag, _ = scalar(numbers, FORMS.alpha, 0)
    h11, _ = scalar(numbers, FORMS.alpha, 1)
    h21, _ = scalar(numbers, FORMS.alpha, 2)
    h12, _ = scalar(numbers, FORMS.alpha, 3)
    h22, _ = scalar(numbers, FORMS.alpha, 4)
    if flag == _IDENTITY:
        return x, y
    if flag == _UNIT_DIAGONAL:
        h11 = h22 = 1
    elif flag == _UNIT_CORNERS:
        h21, h12 = -1, 1
    return fused(h11, x, h12 * y), fused(h21, x, h22 * y)


@inline
def find(work: Work, thread: int, block: int) -> None:
    """The cosine c and the sine d that turn (a, b) into (r, 0). r replaces a."""
    a, ai = scalar(work.a, FORMS.a, 0)
    b, bi = scalar(work.b, FORMS.b, 0)
    size = _length(a, ai)
    r = _length(size, _length(b, bi))
    if FORMS.is_complex:
        if is_zero(a, ai):
            cosine, s, si, a, ai = Real(0), Real(1), Real(0), b, bi
        else:
            cosine = size / r
            s, si = times(a / size, ai / size, b / r, -bi / r)
            a, ai = a / size * r, ai / size * r
    else:
        r = -r if (a if size > abs(b) else b) < 0 else r
        cosine, s, si = a / r if r else 1, b / r if r else 0, Real(0)
        z = s if size > abs(b) or not r else 1 / cosine if cosine else 1
        _set(work.b, FORMS.b, 0, z)
        a = r
    put(work.a, FORMS.a, work.a.start, 0, 0, a, ai)
    _set(work.c, FORMS.c, 0, cosine)
    put(work.d, FORMS.d, work.d.start, 0, 0, s, si)


@inline
def find_modified(work: Work, thread: int, block: int) -> None:
    """The five numbers at d that clear y of (c, alpha) = (x, y), whose weights are a and b."""
    d1, _ = scalar(work.a, FORMS.a, 0)
    d2, _ = scalar(work.b, FORMS.b, 0)
    x, _ = scalar(work.c, FORMS.c, 0)
    y, _ = scalar(work.alpha, FORMS.alpha, 0)
    if d1 >= 0 and d2 * y == 0:
        _set(work.d, FORMS.d, 0, _IDENTITY)
        return
    flag = Real(_FULL)
    h11 = h21 = h12 = h22 = Real(0)
    first_leads = abs(d1 * x * x) > abs(d2 * y * y)
    if d1 >= 0 and first_leads and 1 + d2 * y * y / (d1 * x * x) > 0:
        flag, h11, h21, h12, h22 = _UNIT_DIAGONAL, 1, -y / x, d2 * y / (d1 * x), 1
        growth = 1 - h12 * h21
        d1, d2, x = d1 / growth, d2 / growth, x * growth
    elif d1 >= 0 and not first_leads and d2 >= 0:
        flag, h11, h21, h12, h22 = _UNIT_CORNERS, d1 * x / (d2 * y), -1, 1, x / y
        growth = 1 + h11 * h22
        d1, d2, x = d2 / growth, d1 / growth, y * growth
    else:
        d1 = d2 = x = 0
    upper, lower = _rescaling(d1), _rescaling(d2)
    flag = flag if upper == lower == 1 else _FULL
    _set(work.a, FORMS.a, 0, d1 / upper / upper)
    _set(work.b, FORMS.b, 0, d2 / lower / lower)
    _set(work.c, FORMS.c, 0, x * upper)
    _set(work.d, FORMS.d, 0, flag)
    if flag != _UNIT_DIAGONAL:
        _set(work.d, FORMS.d, 1, h11 * upper)
        _set(work.d, FORMS.d, 4, h22 * lower)
    if flag != _UNIT_CORNERS:
        _set(work.d, FORMS.d, 2, h21 * lower)
        _set(work.d, FORMS.d, 3, h12 * upper)


@inline
def _rescaling(weight: Real) -> Real:
    """The power of `_RESCALE` whose square brings a weight near 1."""
    factor, size = Real(1), abs(weight)
    while 0 < size <= 1 / _RESCALE**2:
        factor, size = factor / _RESCALE, size * _RESCALE**2
    while size >= _RESCALE**2 and size - size == 0:  # An infinity would never shrink.
        factor, size = factor * _RESCALE, size / _RESCALE**2
    return factor


@inline
def _length(x: Real, y: Real) -> Real:
    scale = abs(x) + abs(y)
    return scale * square_root(x / scale * (x / scale) + y / scale * (y / scale)) if scale else 0


@inline
def _set(vector: Matrix, form: int, index: int, value: Real) -> None:
    put(vector, form, vector.start, index, 0, value, 0)
