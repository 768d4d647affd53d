"""Level 3, and cuBLAS's own additions to it: matrices."""

from runtime.libraries.blas import algebra, precisions
from runtime.libraries.blas.calls import Call, Side, routines
from runtime.libraries.blas.jobs import Job
from runtime.libraries.blas.views import ABSENT, COMPLEX, REAL_PARTS, Operation, View
from runtime.library_records import ELEMENT_BYTES, Element, Form
from runtime.native import i32, i64, load, sizeof
from runtime.status import require

_GEMM = "transa transb m n k alpha"
_ALGORITHMS = {*range(-1, 24), *range(99, 116), 999}
_GROUPED = "transas transbs ms ns ks alpha"


@routines(
    f"{{Sgemm,Dgemm,Cgemm,Zgemm,Hgemm,Cgemm3m,Zgemm3m}}: {_GEMM} a lda b ldb beta c ldc",
    f"{{Sgemm,Dgemm,Cgemm,Zgemm,Hgemm,Cgemm3m}}Batched: {_GEMM} a lda b ldb beta c ldc batches",
    f"{{Sgemm,Dgemm,Cgemm,Zgemm,Hgemm,Cgemm3m}}StridedBatched: {_GEMM} a lda a_stride"
    " b ldb b_stride beta c ldc c_stride batches",
    f"{{Sgemm,Cgemm,Cgemm3m}}Ex: {_GEMM} a a_type lda b b_type ldb beta c c_type ldc",
    f"GemmEx: {_GEMM} a a_type lda b b_type ldb beta c c_type ldc compute algorithm",
    f"GemmBatchedEx: {_GEMM} a a_type lda b b_type ldb beta c c_type ldc batches compute algorithm",
    f"GemmStridedBatchedEx: {_GEMM} a a_type lda a_stride b b_type ldb b_stride"
    " beta c c_type ldc c_stride batches compute algorithm",
)
def gemm(call: Call) -> None:
    require(call.algorithm in _ALGORITHMS)
    a = call.matrix("a", call.m, call.k, call.transa)
    b = call.matrix("b", call.k, call.n, call.transb)
    c = call.matrix("c", call.m, call.n)
    _multiply(call, _scale(call), call.m, call.k, a, b, c)


@routines(
    f"{{S,D}}gemmGroupedBatched: {_GROUPED} a ldas b ldbs beta c ldcs groups group_sizes",
    f"GemmGroupedBatchedEx: {_GROUPED} a a_type ldas b b_type ldbs beta c c_type ldcs"
    " groups group_sizes compute",
)
def gemm_in_groups(call: Call) -> None:
    """The host has arrays, with an entry for each group, where gemm has numbers."""
    require(call.groups >= 0)
    size = i64 if call.is_wide else i32
    for group in range(call.groups):
        for name in ("m", "n", "k", "lda", "ldb", "ldc"):
            setattr(call, name, _nth(size, getattr(call, f"{name}s"), group))
        call.batches = _nth(size, call.group_sizes, group)
        operations = _nth(i32, call.transas, group), _nth(i32, call.transbs, group)
        require(call.batches >= 0 and set(operations) <= set(Operation))
        call.transa, call.transb = map(Operation, operations)
        gemm(call)
        pointers, scalar = 8 * call.batches, ELEMENT_BYTES[_scale(call)]
        call.a, call.b, call.c = call.a + pointers, call.b + pointers, call.c + pointers
        call.alpha, call.beta = call.alpha + scalar, call.beta + scalar


@routines("{Ssy,Dsy,Csy,Zsy,Che,Zhe}mm: side fill m n alpha a lda b ldb beta c ldc")
def symm(call: Call) -> None:
    side = call.n if call.side is Side.RIGHT else call.m
    a = call.triangle("a", side).having(Form.MIRRORED)
    b, c = call.matrix("b", call.m, call.n), call.matrix("c", call.m, call.n)
    _multiply(call, call.element, call.m, side, *((b, a) if call.side else (a, b)), c)


@routines(
    "{Ssy,Dsy,Csy,Zsy,Che,Zhe}rk: fill transa n k alpha a lda beta c ldc",
    "C{sy,he}rk{,3m}Ex: fill transa n k alpha a a_type lda beta c c_type ldc",
    "{Ssy,Dsy,Csy,Zsy,Che,Zhe}r{kx,2k}: fill transa n k alpha a lda b ldb beta c ldc",
)
def syrk(call: Call) -> None:
    element, conjugates = call.element, call.is_hermitian
    turning = Operation.CONJUGATE_TRANSPOSED if conjugates else Operation.TRANSPOSED
    require(element not in COMPLEX or call.transa in (Operation.PLAIN, turning))
    a = call.matrix("a", call.n, call.k, call.transa)
    b = call.matrix("b", call.n, call.k, call.transa) if call.has("b") else a
    c = call.triangle("c", call.n)
    real = REAL_PARTS[element] if conjugates else element
    alpha, beta = (
        call.scalar("alpha", element if call.has("b") else real),
        call.scalar("beta", real),
    )
    job = Job(element, call.n, call.n, call.k, 1, a, b.under(turning), c, c, alpha, beta)
    algebra.multiply(call.stream, job)
    if call.name.endswith("2k"):
        alpha = alpha.conjugated(conjugates)
        mirror = job._replace(a=b, b=a.under(turning), alpha=alpha, beta=ABSENT)
        algebra.multiply(call.stream, mirror)


@routines(
    "{S,D,C,Z}trsm: side fill transa unit m n alpha a lda b ldb",
    "{S,D,C,Z}trsmBatched: side fill transa unit m n alpha a lda b ldb batches",
    "{S,D,C,Z}trmm: side fill transa unit m n alpha a lda b ldb c ldc",
)
def apply_triangle(call: Call) -> None:
    on_right, solves = call.side is Side.RIGHT, not call.has("c")
    a = call.triangle("a", call.n if on_right else call.m).under(call.transa)
    b = call.matrix("b", call.m, call.n)
    d = b if solves else call.matrix("c", call.m, call.n)
    alpha = call.scalar("alpha", call.element)
    job = Job(call.element, call.m, call.n, 0, call.batches, a=a, d=d, alpha=alpha)
    if d != b and not alpha.is_zero:
        algebra.combine(call.stream, job._replace(a=b, alpha=ABSENT))
    algebra.apply_triangle(call.stream, job, solves, on_right)


@routines("{S,D,C,Z}geam: transa transb m n alpha a lda beta b ldb c ldc")
def geam(call: Call) -> None:
    a = call.matrix("a", call.m, call.n, call.transa)
    b = call.matrix("b", call.m, call.n, call.transb)
    c = call.matrix("c", call.m, call.n)
    require(all(each == c or each.start != c.start or not c.start for each in (a, b)))
    alpha, beta = call.scalar("alpha", call.element), call.scalar("beta", call.element)
    job = Job(call.element, call.m, call.n, a=a, c=b, d=c, alpha=alpha, beta=beta)
    algebra.combine(call.stream, job)


@routines("{S,D,C,Z}dgmm: side m n a lda x incx c ldc")
def dgmm(call: Call) -> None:
    a, c = call.matrix("a", call.m, call.n), call.matrix("c", call.m, call.n)
    x = call.vector("x", call.n).transposed() if call.side else call.vector("x", call.m)
    algebra.combine(call.stream, Job(call.element, call.m, call.n, a=a, b=x, d=c))


def _scale(call: Call) -> Element:
    if not call.has("a_type"):
        return call.element
    compute = call.compute if call.has("compute") else call.element
    return precisions.scale_of(compute, call.a_type, call.b_type, call.c_type)


def _multiply(call: Call, scale: Element, rows: int, depth: int, a: View, b: View, c: View) -> None:
    if rows and call.n and call.batches:
        alpha, beta = call.scalar("alpha", scale), call.scalar("beta", scale)
        sizes = rows, call.n, depth, call.batches
        algebra.multiply(
            call.stream, Job(precisions.widened(scale), *sizes, a, b, c, c, alpha, beta)
        )


def _nth(kind: object, array: int, index: int) -> int:
    require(array)
    return load(kind, array + index * sizeof(kind))
