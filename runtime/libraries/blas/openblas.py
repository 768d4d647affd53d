"""Loads OpenBLAS for the CPU back end, and cuts jobs into the tiles that its workers hand to it."""

import os
from functools import cache

from runtime import libc
from runtime.backends.attributes import Attribute
from runtime.core.contexts import Context
from runtime.core.modules import Module
from runtime.core.streams import Stream
from runtime.libraries.blas.jobs import Job, pieces
from runtime.libraries.blas.views import COMPLEX, EVERY_DIAGONAL, View
from runtime.library_records import ELEMENT_BYTES, HOST_TILE_BYTES, Element, Form
from runtime.messages import say_once

_LETTERS = {Element.F32: "s", Element.F64: "d", Element.C32: "c", Element.C64: "z"}
_PLAIN_FORM = Form.ELEMENT | Form.INDIRECT | Form.CONJUGATED | -1 << Form.SIZE_SHIFT
_PACKED = Form.PACKED_LOWER | Form.PACKED_UPPER
_LARGEST_NUMBER = 2**31 - 1
_CONVERTED_SIDE = 512
_CONVERTED_ENTRIES = HOST_TILE_BYTES // ELEMENT_BYTES[Element.C64] // 2
"""Of a piece of a or b. In f32 it stays in a core's own cache."""
_SMALLEST_SIDE = 16
_SMALLEST_WORK = 1 << 20
"""Multiplications. Less would not repay waking another core."""
_LOAD_COST = 8
"""Reading an entry of a takes as long as so many multiplications."""
_BALANCED_SIDE = 1024
"""Tiles above this lose little if there are several for each core, which evens out their load."""


def serves(context: Context) -> bool:
    return context.device.description.target == "cpu" and bool(_library())


def multiply(stream: Stream, job: Job) -> None:
    if job.compute is Element.I32:  # A double holds every sum of int8 products exactly.
        job = job._replace(compute=Element.F64)
    is_vector = job.columns == 1 and job.compute not in COMPLEX
    a = _offer(job.a, job.rows, job.depth, job.compute)
    b = _offer(job.b, job.depth, job.columns, job.compute)
    d = _offer(job.d, job.rows, job.columns, job.compute)
    updates = not job.c.form or job.c == job.d
    is_plain = updates and not job.options and not job.bias.form
    is_plain &= job.alpha.is_repeated and job.beta.is_repeated
    if not is_plain or not (d.row_step == 1 or is_vector):
        d = job.d
    converts = not a.form & b.form & Form.DIRECT
    is_whole = not converts and d.form & Form.DIRECT
    rows, columns = _tile(stream, job, _LARGEST_NUMBER if is_whole else _CONVERTED_SIDE)
    depth = _CONVERTED_ENTRIES // max(rows, columns) if converts else _LARGEST_NUMBER
    kernel, routine = ("multiply_vector", "gemv") if is_vector else ("multiply", "gemm")
    _launch(stream, job._replace(a=a, b=b, d=d), kernel, routine, (rows, columns, depth))


def takes_triangle(job: Job) -> bool:
    is_full = max(job.a.below, job.a.above) == EVERY_DIAGONAL and not job.a.form & _PACKED
    numbers = job.rows, job.columns, job.a.row_step, job.a.column_step, job.d.column_step
    return is_full and job.d.row_step == 1 and max(numbers) <= _LARGEST_NUMBER


def apply_triangle(stream: Stream, job: Job, solves: bool, on_right: bool) -> None:
    is_conjugated = job.a.form & Form.CONJUGATED
    is_turned = job.a.row_step != 1 or is_conjugated
    a = job.a.transposed() if is_turned else job.a
    letters = "LR"[on_right] + "UL"[a.above == 0]
    letters += "C" if is_conjugated else "T" if is_turned else "N"
    letters += "U" if a.form & Form.UNIT_DIAGONAL else "N"
    side, length = (job.columns, job.rows) if on_right else (job.rows, job.columns)
    shares = min(pieces(_cores(stream), job.batches), pieces(side**2 * length, _SMALLEST_WORK))
    share = libc.round_up(pieces(length, shares), _SMALLEST_SIDE)
    tile = (share, side, 0) if on_right else (side, share, 0)
    job = job._replace(a=a, d=job.d._replace(column_step=max(job.d.column_step, job.rows)))
    routine, packed = "trsm" if solves else "trmm", int.from_bytes(letters.encode(), "little")
    _launch(stream, job, "apply_triangle", routine, tile, packed)


def _launch(
    stream: Stream, job: Job, kernel: str, name: str, tile: tuple[int, int, int], letters: int = 0
) -> None:
    blocks = pieces(job.rows, tile[0]) * pieces(job.columns, tile[1]) * job.batches
    routine = _routine(_LETTERS[job.compute] + name)
    job.launch(stream, f"openblas.{kernel}", blocks, 1, *tile, routine, letters)


def _offer(view: View, rows: int, columns: int, compute: Element) -> View:
    """Marks a view `DIRECT` if it can. A single row or column gets the step that BLAS expects."""
    if view.form & ~_PLAIN_FORM or view.element != compute:
        return view
    down, across = view.row_step if rows > 1 else 1, view.column_step if columns > 1 else 1
    is_upright = down == 1 and (across >= rows or columns == 1) and not view.form & Form.CONJUGATED
    is_turned = across == 1 and down >= max(columns, 2)
    across = max(across, rows) if is_upright else across
    if not (is_upright or is_turned) or max(down, across) > _LARGEST_NUMBER:
        return view
    return View(view.form | Form.DIRECT, view.start, down, across, view.batch_step)


def _tile(stream: Stream, job: Job, largest: int) -> tuple[int, int]:
    """Halves the longer side while that gives an idle core enough to do."""
    rows, columns, cores = job.rows, job.columns, _cores(stream)
    while (side := max(rows, columns)) > _SMALLEST_SIDE:
        count = pieces(job.rows, rows) * pieces(job.columns, columns) * job.batches
        wanted = 4 * cores if cores > 1 and min(rows, columns) > _BALANCED_SIDE else cores
        work = rows * (columns + _LOAD_COST) * job.depth
        if side <= largest and (count >= wanted or work < _SMALLEST_WORK):
            break
        half = libc.round_up(pieces(side, 2), _SMALLEST_SIDE)
        rows, columns = (rows, half) if columns >= rows else (half, columns)
    return rows, columns


def _cores(stream: Stream) -> int:
    return stream.context.device.attributes[Attribute.MULTIPROCESSOR_COUNT]


@cache
def _routine(name: str) -> int:
    return libc.dlsym(_library(), f"scipy_{name}_".encode())


@cache
def _library() -> int:
    """Its symbols have a prefix and stay local, so an application's own BLAS is not disturbed."""
    path = Module.translator.consult("openblas", None)
    # It starts a thread for each core that the loading thread may use.
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        handle = isinstance(path, bytes) and libc.dlmopen(libc.LM_ID_BASE, path, libc.RTLD_NOW)
    finally:
        os.sched_setaffinity(0, allowed)
    if not handle:
        say_once("cannot load OpenBLAS, so cuBLAS will be slow\n  help: reinstall zluda")
    return handle
