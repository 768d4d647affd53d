"""The one description of work that all routines come down to."""

import struct
from typing import NamedTuple

from runtime.core.streams import Stream
from runtime.libraries import kernels
from runtime.libraries.blas.views import ABSENT, View
from runtime.library_records import ROWS_PER_BLOCK, THREADS, Element, Form, Forms


class Job(NamedTuple):
    """A `Work` with its `Forms`."""

    compute: Element
    rows: int
    columns: int = 1
    depth: int = 0
    batches: int = 1
    a: View = ABSENT
    b: View = ABSENT
    c: View = ABSENT
    d: View = ABSENT
    alpha: View = ABSENT
    beta: View = ABSENT
    bias: View = ABSENT
    auxiliary: View = ABSENT
    options: int = 0

    @property
    def views(self) -> tuple[View, ...]:
        return self[5:13]

    @property
    def is_empty(self) -> bool:
        return min(self.rows, self.columns, self.batches) <= 0

    def transposed(self) -> "Job":
        views = (view.transposed() for view in self.views)
        sizes = self.columns, self.rows, self.depth, self.batches
        return Job._make((self.compute, *sizes, *views, self.options))

    def without_zeros(self) -> "Job":
        """What a factor of 0 multiplies is not read, and may be null."""
        job = self._replace(c=ABSENT, beta=ABSENT) if self.beta.is_zero else self
        return job._replace(a=ABSENT, b=ABSENT, depth=0) if job.alpha.is_zero else job

    def launch(
        self, stream: Stream, kernel: str, blocks: int, threads: int = THREADS, *more: int
    ) -> None:
        words = [*self[1:5]]
        for view in self.views:
            words += view[1:]
        forms = Forms(self.compute, self.options, *map(_with_order, self.views))
        work = struct.pack(f"{len(words) + len(more)}q", *words, *more)
        kernels.launch(stream, kernel, forms, work, blocks, threads)

    def launch_by_entries(self, stream: Stream, kernel: str) -> None:
        if not self.is_empty:
            shares = pieces(self.rows, ROWS_PER_BLOCK)
            self.launch(stream, kernel, shares * self.columns * self.batches)


def pieces(length: int, piece: int) -> int:
    return -(-length // piece)


def _with_order(view: View) -> int:
    if view.form & Form.INLINE:
        return view.form
    if view.row_step == 1:
        return view.form | Form.COLUMN_MAJOR
    return view.form | Form.ROW_MAJOR if view.column_step == 1 else view.form
