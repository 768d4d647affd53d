"""Vectors and matrices between the host and the device."""

from runtime.core import transfers
from runtime.core.transfer_rules import Way
from runtime.libraries.blas.calls import Call, routines
from runtime.libraries.catalog import OwnStatus
from runtime.status import require


class Own(OwnStatus):
    MAPPING_ERROR = 11


@routines(
    "{Set,Get}Vector: n size x incx y incy",
    "{Set,Get}VectorAsync: n size x incx y incy queue",
    has_handle=False,
)
def copy_vector(call: Call) -> None:
    call.m, call.lda, call.ldb, call.a, call.b = 1, call.incx, call.incy, call.x, call.y
    copy_matrix(call)


@routines(
    "{Set,Get}Matrix: m n size a lda b ldb",
    "{Set,Get}MatrixAsync: m n size a lda b ldb queue",
    has_handle=False,
)
def copy_matrix(call: Call) -> None:
    require(min(call.m, call.n) >= 0 and min(call.size, call.lda, call.ldb) > 0)
    require(call.n <= 1 or min(call.lda, call.ldb) >= call.m, Own.MAPPING_ERROR)
    width, height = call.m * call.size, call.n
    if call.m == call.lda == call.ldb:
        width, height = width * height, 1
    source, target = (
        (start, step * call.size if height > 1 else 0, 0)
        for start, step in ((call.a, call.lda), (call.b, call.ldb))
    )
    movement = transfers.copy(target, source, (width, height, 1), Way.DEFAULT)
    if call.has("queue"):
        movement.start(call.queue)
    else:
        movement.run(call.caller.stream())
