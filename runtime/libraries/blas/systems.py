"""Batches of small linear systems: LU factors, solutions and inverses."""

from runtime.libraries.blas import algebra
from runtime.libraries.blas.calls import Call, routines
from runtime.libraries.blas.jobs import Job
from runtime.libraries.blas.views import ABSENT, Fill, Operation, View, form_of
from runtime.library_records import Element, Form
from runtime.native import i32, store
from runtime.status import require


@routines("{S,D,C,Z}getrfBatched: n a lda pivots result batches", has_wide_twins=False)
def factor(call: Call) -> None:
    job = _job(call, call.matrix("a", call.n, call.n), call.n)
    if not job.is_empty:
        job.launch(call.stream, "factors.factor", call.batches)
        _report_zeros(call, job.d)


@routines(
    "{S,D,C,Z}getrsBatched: transa n m a lda pivots b ldb result batches", has_wide_twins=False
)
def solve(call: Call) -> None:
    """Its `result` is on the host."""
    require(call.result)
    _solve(call, call.matrix("a", call.n, call.n), call.matrix("b", call.n, call.m), call.m)
    store(i32, call.result, 0)


@routines("{S,D,C,Z}getriBatched: n a lda pivots c ldc result batches", has_wide_twins=False)
def invert(call: Call) -> None:
    a, c = call.matrix("a", call.n, call.n), call.matrix("c", call.n, call.n)
    if call.n and call.batches:
        identity = a.triangle(Fill.LOWER, reach=0).having(Form.UNIT_DIAGONAL)
        algebra.combine(call.stream, _job(call, c, call.n)._replace(a=identity))
        _solve(call, a, c, call.n)
        _report_zeros(call, a)


def _job(call: Call, matrix: View, columns: int) -> Job:
    pivots = View(form_of(Element.I32), call.pivots, batch_step=call.n) if call.pivots else ABSENT
    return Job(call.element, call.n, columns, 0, call.batches, a=pivots, d=matrix)


def _solve(call: Call, factors: View, sides: View, columns: int) -> None:
    job, is_plain = _job(call, sides, columns), call.transa is Operation.PLAIN
    triangles = (
        factors.triangle(Fill.LOWER).having(Form.UNIT_DIAGONAL),
        factors.triangle(Fill.UPPER),
    )
    permutes = call.pivots and not job.is_empty
    if permutes and is_plain:
        job.launch(call.stream, "factors.permute", call.batches)
    for triangle in triangles if is_plain else reversed(triangles):
        step = job._replace(a=triangle.under(call.transa))
        algebra.apply_triangle(call.stream, step, solves=True, on_right=False)
    if permutes and not is_plain:
        job._replace(options=True).launch(call.stream, "factors.permute", call.batches)


def _report_zeros(call: Call, factors: View) -> None:
    if call.result:
        job = _job(call, factors, call.n)._replace(
            a=ABSENT, b=View(form_of(Element.I32), call.result)
        )
        job.launch(call.stream, "factors.find_zero", call.batches, 1)
