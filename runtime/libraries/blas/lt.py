"""cuBLASLt's products and transforms. Any problem that it can do has the one algorithm."""

from __future__ import annotations

from runtime.api.declare import api
from runtime.api.parameters import Pointer, Ref, overwrite
from runtime.core.streams import Stream
from runtime.libraries.blas import algebra, precisions, views
from runtime.libraries.blas.descriptors import AS_RESULT
from runtime.libraries.blas.handles import Handle
from runtime.libraries.blas.jobs import Job, pieces
from runtime.libraries.blas.records import Algorithm, Choice, Layout, Preference, Product, Transform
from runtime.libraries.blas.views import ABSENT, COMPLEX, Fill, Operation, View, form_of
from runtime.library_records import Element, Epilogue, Form
from runtime.native import i32, u64
from runtime.status import Status, require, unsupported

_COLUMN_ORDER, _ROW_ORDER = 0, 1
_HOST, _DEVICE, _VECTORS, _VECTOR_AND_ZERO, _VECTOR_AND_HOST = range(5)
"""Where alpha and beta are."""
_ELEMENTS = {int(each): each for each in Element if each not in (Element.BIT, Element.I64)}
_OPERATIONS = dict(enumerate(Operation))
_ACTIVATIONS = Epilogue.RELU | Epilogue.GELU | Epilogue.RELU_GRADIENT | Epilogue.GELU_GRADIENT
_EPILOGUES = {1, 2, 130, 4, 6, 134, 136, 152, 32, 160, 36, 164, 192, 208, 256, 512}


@api
def cublasLtMatmul(
    handle: Handle,
    product: Product,
    alpha: Pointer,
    a: Pointer,
    a_layout: Layout,
    b: Pointer,
    b_layout: Layout,
    beta: Pointer,
    c: Pointer,
    c_layout: Layout,
    d: Pointer,
    d_layout: Layout,
    algorithm: Pointer,
    workspace: Pointer,
    workspace_bytes: u64,
    stream: Stream,
) -> None:
    job = _job(product, (a_layout, b_layout, c_layout, d_layout), (a, b, c, d))
    factors = _factors(product.pointer_mode, _element(product.scale), alpha, beta)
    if product.pointer_mode >= _VECTORS:
        factors = factors[0]._replace(batch_step=product.alpha_stride), factors[1]
    job = job._replace(alpha=factors[0], beta=factors[1])
    require(job.is_empty or (d and (c or job.beta.is_zero)))
    _multiply_with_epilogue(stream, job, product)


@api
def cublasLtMatrixTransform(
    handle: Handle,
    transform: Transform,
    alpha: Pointer,
    a: Pointer,
    a_layout: Layout | None,
    beta: Pointer,
    b: Pointer,
    b_layout: Layout | None,
    c: Pointer,
    c_layout: Layout,
    stream: Stream,
) -> None:
    scale, shape = _element(transform.scale), (c_layout.rows, c_layout.columns)
    first, second = _factors(transform.pointer_mode, scale, alpha, beta)
    job = Job(precisions.widened(scale), *shape, 0, c_layout.batches, d=_view(c_layout, c, shape))
    if a and a_layout is not None:
        job = job._replace(a=_view(a_layout, a, shape, transform.transa), alpha=first)
    if b and b_layout is not None:
        job = job._replace(c=_view(b_layout, b, shape, transform.transb), beta=second)
    require((job.a.form or first.is_zero) and (job.c.form or second.is_zero))
    algebra.combine(stream, job)


@api
def cublasLtMatmulAlgoGetHeuristic(
    handle: Handle,
    product: Product,
    a: Layout,
    b: Layout,
    c: Layout,
    d: Layout,
    preference: Preference,
    wanted: i32,
    choices: Choice,
    count: Ref[i32],
) -> None:
    require(wanted > 0)
    count.set(0)
    _job(product, (a, b, c, d))
    overwrite(choices, Choice(Algorithm(splits=1), waves=1))
    count.set(1)


@api
def cublasLtMatmulAlgoCheck(
    handle: Handle,
    product: Product,
    a: Layout,
    b: Layout,
    c: Layout,
    d: Layout,
    algorithm: Algorithm,
    choice: Choice,
) -> None:
    _job(product, (a, b, c, d))
    choice.workspace, choice.status, choice.waves = 0, 0, 1


@api
def cublasLtMatmulAlgoGetIds(
    handle: Handle,
    compute: i32,
    scale: i32,
    a: i32,
    b: i32,
    c: i32,
    d: i32,
    wanted: i32,
    numbers: Ref[i32],
    count: Ref[i32],
) -> None:
    require(wanted > 0)
    _computation(compute, scale, a, b, d)
    numbers.set(0)
    count.set(1)


@api
def cublasLtMatmulAlgoInit(
    handle: Handle,
    compute: i32,
    scale: i32,
    a: i32,
    b: i32,
    c: i32,
    d: i32,
    number: i32,
    algorithm: Algorithm,
) -> None:
    _computation(compute, scale, a, b, d)
    overwrite(algorithm, Algorithm(number, splits=1))


def _job(product: Product, layouts: tuple[Layout, ...], starts: tuple[int, ...] = (0,) * 4) -> Job:
    """Checks all that the descriptors say."""
    a, b, c, d = layouts
    require(product.epilogue in _EPILOGUES and 0 <= product.fill <= Fill.FULL)
    compute = _computation(product.compute, product.scale, a.element, b.element, d.element)
    is_real_float = compute not in (*COMPLEX, Element.I32)
    require(is_real_float or product.epilogue == 1, Status.NOT_SUPPORTED)
    require(c.element == d.element, Status.NOT_SUPPORTED)
    require(len({layout.batches for layout in layouts} - {1}) <= 1 and d.batches >= 0)
    rows, columns = d.rows, d.columns
    depth = a.rows if views.transposes(_operation(product.transa)) else a.columns
    return Job(
        *(compute, rows, columns, depth, d.batches),
        a=_view(a, starts[0], (rows, depth), product.transa),
        b=_view(b, starts[1], (depth, columns), product.transb),
        c=_view(c, starts[2], (rows, columns), product.transc),
        d=_view(d, starts[3], (rows, columns)).triangle(Fill(product.fill)),
    )


def _multiply_with_epilogue(stream: Stream, job: Job, product: Product) -> None:
    epilogue, result = product.epilogue, job.d.element
    bias_type = result if product.bias_type == AS_RESULT else product.bias_type
    bias = View(form_of(_element(bias_type)), product.bias, 1, 0, product.bias_stride)
    uses_bias = epilogue & ~(_ACTIVATIONS | Epilogue.AUXILIARY | 1)
    require(product.bias or not uses_bias)
    auxiliary = _auxiliary(product, job) if epilogue & Epilogue.AUXILIARY else ABSENT
    leaves_mask = auxiliary.form and epilogue & Epilogue.RELU
    algebra.multiply(
        stream,
        job._replace(
            bias=bias if epilogue & Epilogue.BIAS else ABSENT,
            auxiliary=ABSENT if leaves_mask else auxiliary,
            options=epilogue & _ACTIVATIONS,
        ),
    )
    if leaves_mask:
        sizes = pieces(job.rows, 8), job.columns, job.rows, job.batches
        mask = Job(job.compute, *sizes, a=job.d, d=auxiliary)
        mask.launch_by_entries(stream, "entries.mark_positive")
    summed = {
        Epilogue.BIAS_GRADIENT: (job.d, job.rows, job.columns),
        Epilogue.A_GRADIENT: (job.a, job.rows, job.depth),
        Epilogue.B_GRADIENT: (job.b.transposed(), job.columns, job.depth),
    }
    if uses_bias in summed:
        matrix, rows, depth = summed[uses_bias]
        sums = Job(job.compute, rows, 1, depth, job.batches, a=matrix, b=views.ONE, d=bias)
        algebra.multiply(stream, sums)


def _auxiliary(product: Product, job: Job) -> View:
    require(product.auxiliary and product.auxiliary_step >= job.rows)
    if product.epilogue & (Epilogue.RELU | Epilogue.RELU_GRADIENT):
        require(product.auxiliary_step % 8 == product.auxiliary_stride % 8 == 0)
        element = Element.BIT
    else:
        is_as_result = product.auxiliary_type == AS_RESULT
        element = _element(job.d.element if is_as_result else product.auxiliary_type)
    steps = 1, product.auxiliary_step, product.auxiliary_stride
    return View(form_of(element), product.auxiliary, *steps)


def _computation(compute: int, scale: int, a: int, b: int, d: int) -> Element:
    is_integer = precisions.precision_of(compute) is Element.I32
    if is_integer and a == b == d == Element.I8 and scale in (Element.F32, Element.I32):
        return Element.F64  # The sum is exact, and only then scaled and rounded.
    expected = precisions.scale_of(compute, _element(a), _element(b), _element(d))
    require(scale == expected, Status.NOT_SUPPORTED)
    return precisions.widened(expected)


def _factors(mode: int, scale: Element, alpha: int, beta: int) -> tuple[View, View]:
    require(_HOST <= mode <= _VECTOR_AND_HOST)
    first = views.scalar(scale, alpha, mode != _HOST)
    if mode == _VECTOR_AND_ZERO:
        return first._replace(row_step=1), views.ZERO
    second = views.scalar(scale, beta, mode in (_DEVICE, _VECTORS))
    first = first._replace(row_step=1) if mode >= _VECTORS else first
    return first, second._replace(row_step=1) if mode == _VECTORS else second


def _view(layout: Layout, start: int, shape: tuple[int, int], number: int = 0) -> View:
    """It must have that shape after the operation of that number."""
    if layout.order not in (_COLUMN_ORDER, _ROW_ORDER) or layout.plane_offset:
        raise unsupported("a tiled or planar layout in cuBLASLt")
    operation = _operation(number)
    require(
        (layout.rows, layout.columns) == (shape[::-1] if views.transposes(operation) else shape)
    )
    is_by_rows = layout.order == _ROW_ORDER
    # A step of 0 repeats one line, which is how a bias is passed as c.
    require(layout.step >= (layout.columns if is_by_rows else layout.rows) or not layout.step)
    form = form_of(_element(layout.element))
    batch_step = layout.batch_step if layout.batches > 1 else 0
    if layout.has_pointer_array:
        form, batch_step = form | Form.INDIRECT, 0
    view = View(form, start, 1, layout.step, batch_step)
    return (view.transposed() if is_by_rows else view).under(operation)


def _operation(number: int) -> Operation:
    require(number in _OPERATIONS)
    return _OPERATIONS[number]


def _element(number: int) -> Element:
    if number not in _ELEMENTS:
        raise unsupported(f"the data type {number} in cuBLASLt")
    return _ELEMENTS[number]
