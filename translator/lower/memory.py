"""Moves, loads and stores, address spaces, and the hints that a cache may ignore."""

from functools import cache

from translator.errors import TranslationError
from translator.ir import I1, I64, Access, Op, Order, Scope, Space, Symbol
from translator.lower.emitter import Emitter
from translator.lower.forms import BITS, INTEGER, TYPES, U64, Form, PtxType
from translator.lower.names import CallParameter, KernelParameter
from translator.lower.parameters import load_parameter, store_parameter
from translator.lower.program import SPACES
from translator.lower.rules import rule
from translator.lower.terms import Place, Term, join

ORDERS = {
    "volatile": Order.RELAXED,
    "relaxed": Order.RELAXED,
    "acquire": Order.ACQUIRE,
    "release": Order.RELEASE,
    "acq_rel": Order.ACQ_REL,
    "sc": Order.SEQ_CST,
}
SCOPES = {
    "cta": Scope.BLOCK,
    "cluster": Scope.BLOCK,
    "gpu": Scope.DEVICE,
    "gl": Scope.DEVICE,
    "sys": Scope.SYSTEM,
}

SCOPE = "cta|cluster|gpu|sys"
SHARED = "shared|shared::cta|shared::cluster"
PREFETCH = "[L2::64B|L2::128B|L2::256B] [L2::cache_hint]"
_SPACE = "|".join(SPACES)
_EVICTION = (
    "[L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate] "
    "[L2::evict_normal|L2::evict_first|L2::evict_last]"
)
_DATA = f"[v2|v4|v8] b8|u8|s8|b128|f32|f64|{BITS}|{INTEGER}"


@cache
def access_of(form: Form, order: Order = Order.PLAIN, scope: Scope = Scope.SYSTEM) -> Access:
    """What the form's modifiers say, with the given defaults."""
    space = form.choice(SPACES, Space.GENERIC)
    return Access(space, form.choice(ORDERS, order), form.choice(SCOPES, scope))


@cache
def _load_access(form: Form) -> Access:
    """A load that passes the first cache by sees other blocks' stores, and programs spin on it."""
    uncached = ("cg" in form or "cv" in form) and "nc" not in form
    access = access_of(form, Order.RELAXED if uncached else Order.PLAIN)
    return access._replace(constant="nc" in form)


@rule(f"mov [v2|v4] pred|b8|u8|s8|b128|f16|f16x2|f32|f64|{BITS}|{INTEGER}")
def move(code: Emitter, form: Form, d: str, a: str) -> None:
    targets, sources = code.elements(d), code.elements(a)
    bits = form.type.bits * form.length
    if len(targets) == len(sources) == 1:
        return code.write(d, code.read(a, _share(form, 1)))
    terms = [code.read(source, _share(form, len(sources))) for source in sources]
    if len(targets) > len(sources):
        terms = [part for term in terms for part in term.split(_share(form, len(targets)).ir)]
    elif len(targets) < len(sources):
        step = _share(form, len(targets)).bits * len(sources) // bits
        terms = [join(terms[start : start + step]) for start in range(0, len(terms), step)]
    return code.write_all(d, terms)


@cache
def _share(form: Form, parts: int) -> PtxType:
    """The type of each of `parts` equal parts of what is moved."""
    bits = form.type.bits * form.length // parts
    if parts & parts - 1 or bits > 64 or (bits < 8 and parts > 1):
        raise TranslationError(f"{form.opcode} cannot move {parts} elements")
    return form.type if parts == form.length else TYPES[f"b{bits}"]


@rule(
    f"ld [weak|volatile|relaxed|acquire] [mmio] [{SCOPE}] [{_SPACE}] [ca|cg|cs|lu|cv] [nc] "
    f"{_EVICTION} {PREFETCH} {_DATA}"
)
@rule(f"ldu [global] {_DATA}")
def load(code: Emitter, form: Form, d: str, address: str, cache_policy: str = "") -> None:
    type, length = _data_shape(form)
    if parameter := _call_parameter(code, form, address):
        words, offset = parameter
        terms = [load_parameter(code, words, offset + i * type.size, type) for i in range(length)]
    else:
        terms = _place(code, address, _load_access(form)).load(type.ir, length)
    code.write_all(d, [term.with_sign(type.signed) for term in terms])


@rule(
    f"st [weak|volatile|relaxed|release] [mmio] [{SCOPE}] [{_SPACE}] [wb|cg|cs|wt] "
    f"{_EVICTION} [L2::cache_hint] {_DATA}"
)
def store(code: Emitter, form: Form, address: str, a: str, cache_policy: str = "") -> None:
    type, length = _data_shape(form)
    terms = code.read_all(a, type, length)
    if parameter := _call_parameter(code, form, address):
        words, offset = parameter
        for index, term in enumerate(terms):
            store_parameter(code, words, offset + index * type.size, term)
        return
    place = _place(code, address, access_of(form))
    if place.access.space in (Space.PARAM, Space.CONSTANT):
        raise TranslationError(f"{form.opcode} writes to memory that is read-only")
    place.store(*terms)


def _data_shape(form: Form) -> tuple[PtxType, int]:
    return (U64, 2 * form.length) if form.type.bits == 128 else (form.type, form.length)


def _call_parameter(code: Emitter, form: Form, address: str) -> tuple[CallParameter, int] | None:
    if "param" not in form.opcode:
        return None
    name, offset = code.split_address(address)
    meaning = code.names[name]
    if isinstance(meaning, CallParameter) and isinstance(offset, int):
        return meaning, offset
    return None


def _place(code: Emitter, address: str, access: Access) -> Place:
    """A call's parameter whose address is taken has been given a home in local memory."""
    if access.space is Space.PARAM:
        base = code.names[code.split_address(address)[0]]
        if isinstance(base, Symbol) or not code.source.is_kernel:
            access = access._replace(space=Space.LOCAL)
    return code.place(address, access)


@rule(f"cvta [to] {_SPACE} u32|u64")
def convert_address(code: Emitter, form: Form, d: str, a: str) -> None:
    space, address = form.choice(SPACES), code.read(a, form.type)
    if isinstance(code.names[a], KernelParameter):
        space = Space.PARAM
    elif space is Space.PARAM and not code.source.is_kernel:
        space = Space.LOCAL
    if space.address_type is not I64:
        if "to" in form:
            address = code.op(Op.FROM_GENERIC, address.resize(I64), attr=space)
        else:
            address = code.op(Op.TO_GENERIC, address.resize(space.address_type), attr=space)
    code.write(d, address.resize(form.type.ir))


@rule(f"isspacep {_SPACE}")
def is_in_space(code: Emitter, form: Form, p: str, a: str) -> None:
    space, address = form.choice(SPACES), code.read(a, U64)
    if space is Space.CONSTANT:
        inside = _is_constant(code, address)
    elif space is Space.GLOBAL:  # The manual counts the kernel's parameters as global.
        shared, local = (code.op(Op.IN_SPACE, address, attr=s) for s in (Space.SHARED, Space.LOCAL))
        inside = ~(shared | local | _is_constant(code, address))
    else:
        inside = code.op(Op.IN_SPACE, address, attr=space)
    code.write(p, inside)


def _is_constant(code: Emitter, address: Term) -> Term:
    """Constant memory has no window of its own, so each of its variables is tried."""
    program = code.program

    def search(parameters: list[Term]) -> list[Term]:
        inner, inside = parameters[0].code, parameters[0].code.constant(0, I1)
        for name, variable in program.module.variables.items():
            if variable.space == "const" and variable.is_static:
                symbol = program.lookup(name)
                assert isinstance(symbol, Symbol)
                inside |= parameters[0] - Term(inner, inner.address(symbol)) < symbol.size
        return [inside]

    return code.helper("isspacep.const", [address], search)[0]


@rule("prefetch|prefetchu [global|local] L1|L2|L2::evict_last|L2::evict_normal")
@rule("applypriority [global] L2::evict_normal")
@rule("discard [global] L2")
@rule("cp async bulk prefetch L2 global [L2::cache_hint]")
def cache_hint(code: Emitter, form: Form, *operands: str) -> None:
    """No result can depend on one."""


_PRIORITY = "L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged"


@rule(f"createpolicy range|fractional [global] {_PRIORITY} [{_PRIORITY}] b64")
@rule("createpolicy cvt L2 b64")
def cache_policy(code: Emitter, form: Form, d: str, *operands: str) -> None:
    """A policy is opaque, and only ever handed to hints."""
    code.write(d, code.constant(0, I64))
