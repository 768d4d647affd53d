"""Level 2: a matrix and vectors. Full, band and packed storage differ only in their views."""

from runtime.libraries.blas import algebra
from runtime.libraries.blas.calls import Call, routines
from runtime.libraries.blas.jobs import Job
from runtime.libraries.blas.precisions import widened
from runtime.libraries.blas.views import REAL_PARTS, View, transposes
from runtime.library_records import Element, Form
from runtime.status import require

_MIXED = "HSH,HSS,TST,TSS"
"""The letters of these name the types of a and x, of the scalars, and of y."""


@routines(
    "{S,D,C,Z}gemv: transa m n alpha a lda x incx beta y incy",
    "{S,D,C,Z}gbmv: transa m n below above alpha a lda x incx beta y incy",
    f"{{S,D,C,Z,{_MIXED}}}gemvBatched: transa m n alpha a lda x incx beta y incy batches",
    f"{{S,D,C,Z,{_MIXED}}}gemvStridedBatched: transa m n alpha a lda a_stride x incx x_stride"
    " beta y incy y_stride batches",
)
def gemv(call: Call) -> None:
    require(min(call.m, call.n) >= 0)
    if call.name[1:3] == "SS":
        call.y_type = Element.F32
    a = call.band(call.below, call.above) if call.has("below") else call.matrix("a", call.m, call.n)
    rows, depth = (call.n, call.m) if transposes(call.transa) else (call.m, call.n)
    _multiply_vector(call, a.under(call.transa), rows, depth)


@routines(
    "{Ssy,Dsy,Csy,Zsy,Che,Zhe}mv: fill n alpha a lda x incx beta y incy",
    "{Ss,Ds,Ch,Zh}bmv: fill n reach alpha a lda x incx beta y incy",
    "{Ss,Ds,Ch,Zh}pmv: fill n alpha a x incx beta y incy",
)
def symv(call: Call) -> None:
    _multiply_vector(call, call.triangle("a", call.n).having(Form.MIRRORED), call.n, call.n)


@routines(
    "{S,D,C,Z}tr{m,s}v: fill transa unit n a lda x incx",
    "{S,D,C,Z}tb{m,s}v: fill transa unit n reach a lda x incx",
    "{S,D,C,Z}tp{m,s}v: fill transa unit n a x incx",
)
def apply_triangle(call: Call) -> None:
    a = call.triangle("a", call.n).under(call.transa)
    job = Job(call.element, call.n, a=a, d=_vector(call, "x", call.n))
    algebra.apply_triangle(call.stream, job, solves=call.name.endswith("sv"), on_right=False)


@routines("{Sger,Dger,Cgeru,Cgerc,Zgeru,Zgerc}: m n alpha x incx y incy a lda")
def ger(call: Call) -> None:
    a, alpha = call.matrix("a", call.m, call.n), call.scalar("alpha", call.element)
    x, y = _vector(call, "x", call.m), _vector(call, "y", call.n)
    _add_outer_product(call, call.m, a, alpha, x, y.conjugated(call.name.endswith("c")))


@routines(
    "{Ssy,Dsy,Csy,Zsy,Che,Zhe}r: fill n alpha x incx a lda",
    "{Ss,Ds,Ch,Zh}pr: fill n alpha x incx a",
)
def syr(call: Call) -> None:
    alpha = call.scalar("alpha", REAL_PARTS[call.element] if call.is_hermitian else call.element)
    a, x = call.triangle("a", call.n), _vector(call, "x", call.n)
    _add_outer_product(call, call.n, a, alpha, x, x.conjugated(call.is_hermitian))


@routines(
    "{Ssy,Dsy,Csy,Zsy,Che,Zhe}r2: fill n alpha x incx y incy a lda",
    "{Ss,Ds,Ch,Zh}pr2: fill n alpha x incx y incy a",
)
def syr2(call: Call) -> None:
    a, alpha = call.triangle("a", call.n), call.scalar("alpha", call.element)
    x, y, conjugates = _vector(call, "x", call.n), _vector(call, "y", call.n), call.is_hermitian
    _add_outer_product(call, call.n, a, alpha, x, y.conjugated(conjugates))
    _add_outer_product(call, call.n, a, alpha.conjugated(conjugates), y, x.conjugated(conjugates))


@routines("{S,D,C,Z}tpttr: fill n a c ldc", "{S,D,C,Z}trttp: fill n a lda c", has_wide_twins=False)
def repack(call: Call) -> None:
    a, c = call.triangle("a", call.n), call.triangle("c", call.n)
    algebra.combine(call.stream, Job(call.element, call.n, call.n, a=a, d=c))


def _vector(call: Call, name: str, length: int) -> View:
    require(getattr(call, f"inc{name}"))
    return call.vector(name, length)


def _multiply_vector(call: Call, a: View, rows: int, depth: int) -> None:
    compute = widened(call.element)
    # NVIDIA's gemv, against its manual, takes an x that repeats one number.
    x = call.vector("x", depth) if "gemv" in call.name else _vector(call, "x", depth)
    y = _vector(call, "y", rows)
    alpha, beta = call.scalar("alpha", compute), call.scalar("beta", compute)
    if depth:
        job = Job(compute, rows, 1, depth, call.batches, a, x, y, y, alpha, beta)
        algebra.multiply(call.stream, job)


def _add_outer_product(call: Call, rows: int, a: View, alpha: View, x: View, y: View) -> None:
    job = Job(call.element, rows, call.n, a=x, b=y.transposed(), c=a, d=a, alpha=alpha)
    algebra.combine(call.stream, job)
