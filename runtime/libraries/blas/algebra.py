"""Sums, products and triangular systems: chooses who does a job."""

from runtime.core.streams import Stream
from runtime.libraries.blas import openblas
from runtime.libraries.blas.jobs import Job, pieces
from runtime.libraries.blas.views import ABSENT, COMPLEX, EVERY_DIAGONAL
from runtime.library_records import TILE, TILE_THREADS, Form
from runtime.status import require

_THINNEST_TILE = 4


def combine(stream: Stream, job: Job) -> None:
    """d = alpha a b + beta c, where a and b meet entry by entry. An absent factor is 1."""
    job = job.without_zeros()
    job = job.transposed() if _runs_along_rows(job) else job
    job.launch_by_entries(stream, "entries.combine")


def multiply(stream: Stream, job: Job) -> None:
    """d = alpha a b + beta c, and then the epilogue."""
    job = job.without_zeros()
    if job.is_empty or not job.depth:
        combine(stream, job._replace(a=ABSENT, b=ABSENT))
        return
    require(all(view.start for view in (job.a, job.b, job.d)))
    if _runs_along_rows(job):
        job = job._replace(a=job.b, b=job.a).transposed()
    is_narrow = job.a.form & Form.BANDED and max(job.a.below, job.a.above) < EVERY_DIAGONAL
    if not is_narrow and openblas.serves(stream.context):
        openblas.multiply(stream, job)
    elif job.compute in COMPLEX or min(job.rows, job.columns) < _THINNEST_TILE:
        job.launch_by_entries(stream, "entries.multiply")
    else:
        tiles = pieces(job.rows, TILE) * pieces(job.columns, TILE) * job.batches
        job.launch(stream, "tiles.multiply", tiles, TILE_THREADS)


def apply_triangle(stream: Stream, job: Job, solves: bool, on_right: bool) -> None:
    """Replace d with alpha times the triangle a, or its inverse, applied to d from one side."""
    if job.is_empty:
        return
    if job.alpha.is_zero:
        combine(stream, job)
    elif openblas.serves(stream.context) and openblas.takes_triangle(job):
        openblas.apply_triangle(stream, job, solves, on_right)
    else:
        job = job.transposed() if on_right else job
        kernel = "triangles.solve" if solves else "triangles.multiply"
        job.launch(stream, kernel, job.columns * job.batches)


def _runs_along_rows(job: Job) -> bool:
    """The kernels are quick only where they walk down d's columns."""
    return job.columns > 1 and (job.rows == 1 or job.d.column_step == 1 != job.d.row_step)
