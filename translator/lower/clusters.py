"""Instructions for several blocks or several GPUs, each of which here has just one.

Launches in larger clusters are refused, and no memory can be made that spans GPUs. Libraries still
hold these instructions, in kernels that also run alone.
"""

from translator.ir import I1, I32, I64, Op, Space
from translator.lower import atomics
from translator.lower.emitter import Emitter
from translator.lower.forms import Form
from translator.lower.mbarriers import COMPLETION, barrier_at, count_delivered
from translator.lower.memory import SCOPE, access_of
from translator.lower.program import SPACES
from translator.lower.rules import computes, rule
from translator.lower.terms import Term

_RESPONSE_BYTES = 16
_WORDS = "b32|b64|u32|u64|s32|s64"
_DATA = f"[v2|v4|v8] {_WORDS}|f32|f64|{atomics.NARROW}"


@rule("barrier cluster arrive [release|relaxed] [aligned]")
def arrive(code: Emitter, form: Form) -> None:
    """The wait that has to follow does all the work."""


@rule("barrier cluster wait [acquire] [aligned]")
def wait(code: Emitter, form: Form) -> None:
    code.op(Op.BARRIER)


@computes("mapa [shared::cluster] u32|u64", "0 u32")
def map_address(form: Form, address: Term, rank: Term) -> Term:
    return address


@computes("getctarank [shared::cluster] u32|u64")
def rank_of_address(form: Form, address: Term) -> Term:
    return address.code.constant(0)


def _report(code: Emitter, form: Form, barrier: str, size: int) -> None:
    place = barrier_at(code, barrier, form.choice(SPACES, Space.GENERIC))
    count_delivered(place, code.constant(size))


@rule(f"st async [weak] [cluster] [shared::cluster] {COMPLETION} [v2|v4] {_WORDS}|f32|f64")
def store_and_report(code: Emitter, form: Form, address: str, a: str, barrier: str) -> None:
    code.place(address, access_of(form)).store(*code.read_all(a, form.type, form.length))
    _report(code, form, barrier, form.type.size * form.length)


@rule(f"red async relaxed cluster [shared::cluster] {COMPLETION} {atomics.OPERATION} {_WORDS}")
def reduce_and_report(code: Emitter, form: Form, address: str, a: str, barrier: str) -> None:
    atomics.reduction(code, form, address, a)
    _report(code, form, barrier, form.type.size)


@rule(
    f"clusterlaunchcontrol try_cancel async [shared::cta] {COMPLETION} "
    "[multicast::cluster::all] b128"
)
def try_cancel(code: Emitter, form: Form, response: str, barrier: str) -> None:
    """An attempt may always fail, and then the other blocks do their own work."""
    code.place(response, access_of(form)).store(*[code.constant(0, I64)] * 2)
    _report(code, form, barrier, _RESPONSE_BYTES)


@rule("clusterlaunchcontrol query_cancel is_canceled pred b128")
@rule("clusterlaunchcontrol query_cancel get_first_ctaid v4 b32 b128")
@rule(
    "clusterlaunchcontrol query_cancel "
    "get_first_ctaid::x|get_first_ctaid::y|get_first_ctaid::z b32 b128"
)
def query_cancel(code: Emitter, form: Form, d: str, response: str) -> None:
    code.write_all(d, [code.constant(0, I1 if "is_canceled" in form else I32)] * form.length)


@rule(
    f"multimem ld_reduce [weak|relaxed|acquire] [{SCOPE}] [global] {atomics.OPERATION} "
    f"[acc::f32] {_DATA}"
)
def load_from_all(code: Emitter, form: Form, d: str, address: str) -> None:
    code.write_all(d, code.place(address, access_of(form)).load(form.type.ir, form.length))


@rule(f"multimem st [weak|relaxed|release] [{SCOPE}] [global] {_DATA}")
def store_to_all(code: Emitter, form: Form, address: str, a: str) -> None:
    code.place(address, access_of(form)).store(*code.read_all(a, form.type, form.length))


@rule(f"multimem red [relaxed|release] [{SCOPE}] [global] {atomics.OPERATION} {_DATA}")
def reduce_in_all(code: Emitter, form: Form, address: str, a: str) -> None:
    atomics.reduction(code, form, address, a)
