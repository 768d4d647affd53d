"""A function as LLVM text for any GPU. A `Dialect` supplies what differs between them."""

from runtime.backends.gpu.abi import ENTRY
from runtime.kernel_record import KernelRecord
from translator.ir import (
    I32,
    I64,
    Access,
    Constant,
    Function,
    Instruction,
    Op,
    Order,
    Space,
    Symbol,
    Value,
)
from translator.targets import atomics
from translator.targets.arithmetic import ARITHMETIC
from translator.targets.gpu.dialect import Dialect
from translator.targets.scalar import ScalarEmitter, results_of
from translator.targets.writer import (
    INVARIANT,
    POINTERS,
    Module,
    Operand,
    Writer,
    constant,
    listed,
    mangle,
    returned,
    spell,
)

_SATURATING = {Op.FLOAT_TO_SIGNED: "fptosi", Op.FLOAT_TO_UNSIGNED: "fptoui"}


def emit_module(
    dialect: Dialect, entry: Function, record: KernelRecord, argument_bytes: int, flushes: bool
) -> str:
    module = Module(dialect.scopes)
    dialect.declare(module)
    names = {function: f"function{index}" for index, function in enumerate(entry.reachable())}
    names[entry] = ENTRY
    attributes = "convergent nounwind null_pointer_is_valid"
    if flushes:
        attributes += ' "denormal-fp-math-f32"="preserve-sign,preserve-sign"'
    for function, name in names.items():
        out = Writer(module, dialect.stack)
        arguments = Operand(POINTERS[dialect.spaces[Space.PARAM]], 1, "%arguments")
        emitter = _GpuFunction(function, out, dialect, names, arguments, argument_bytes)
        returns, parameters = returned(results_of(function)), [arguments, *emitter.parameters]
        header = f"internal {spell(*returns)} @{name}({listed(parameters)}) noinline"
        if function is entry:
            header = dialect.kernel_header(record, argument_bytes)
        emitter.emit_body()
        out.define(f"{header} {attributes}")
    return str(module)


class _GpuFunction(ScalarEmitter[Writer]):
    def __init__(
        self,
        function: Function,
        out: Writer,
        dialect: Dialect,
        names: dict[Function, str],
        arguments: Operand,
        argument_bytes: int,
    ) -> None:
        super().__init__(function, out)
        self.dialect, self.names = dialect, names
        self.arguments, self.argument_bytes = arguments, argument_bytes
        self.locals: dict[Symbol, Operand] = {}

    def instruction(self, source: Instruction, operands: list[Operand]) -> Operand | None:
        out, dialect, detail = self.out, self.dialect, source.attr
        if result := dialect.instruction(out, source, operands):
            return result
        match source.op:
            case Op.SPECIAL:
                return dialect.special(out, detail)
            case Op.ADDRESS:
                if detail not in self.locals:
                    self.locals[detail] = out.buffer(detail.size, detail.align)
                return dialect.local_offset(out, self.locals[detail])
            case Op.TO_GENERIC:
                return dialect.to_generic(out, self._pointer(source.args[0], detail))
            case Op.FROM_GENERIC if detail is Space.LOCAL:
                return dialect.local_offset(out, self._pointer(source.args[0], Space.GENERIC))
            case Op.FROM_GENERIC:
                return out.resize(self._from_start(operands[0], detail), I32)
            case Op.IN_SPACE if detail is Space.PARAM:
                return out.compare(
                    "ult", self._from_start(operands[0], detail), self.argument_bytes
                )
            case Op.IN_SPACE:
                return dialect.in_space(out, self._pointer(source.args[0], Space.GENERIC), detail)
            case Op.FENCE:
                return atomics.fence(out, detail)
            case Op.CLOCK:
                return out.call("llvm.readsteadycounter", I64, 1)
            case Op.CALL:
                passed = [self.arguments, *operands]
                self.results[source] = out.call_function(
                    self.names[detail], results_of(detail), passed
                )
                return None
            case Op.NATIVE:
                self.results[source] = detail.emit(out, *operands)
                return None
            case _ if isinstance(detail, Access):
                return self._access(
                    source, self._pointer(source.args[0], detail.space), operands[1:]
                )
            case op if op in _SATURATING:
                name = (
                    f"llvm.{_SATURATING[op]}.sat.{mangle(source.type)}.{mangle(operands[0].type)}"
                )
                return out.call(name, source.type, 1, *operands)
        return ARITHMETIC[source.op](out, source, operands)

    def _from_start(self, generic: Operand, space: Space) -> Operand:
        start = self.dialect.to_generic(self.out, self._pointer(Constant(I32, 0), space))
        return self.out.binary("sub", generic, start)

    def _pointer(self, address: Value, space: Space) -> Operand:
        out, dialect = self.out, self.dialect
        if isinstance(address, Instruction) and address.op is Op.ADD:
            base, step = address.args
            if isinstance(step, Constant):  # Neighbouring accesses merge if they share a pointer.
                return out.offset(self._pointer(base, space), constant(address.type, step.bits))
        value = self.operand(address)
        match space:
            case Space.SHARED:
                return dialect.shared_pointer(out, value)
            case Space.LOCAL:
                return dialect.local_pointer(out, value)
            case Space.PARAM:
                return out.offset(self.arguments, value)
        return out.cast("inttoptr", value, POINTERS[dialect.spaces[space]])

    def _access(
        self, source: Instruction, pointer: Operand, values: list[Operand]
    ) -> Operand | None:
        out, access = self.out, source.attr
        if source.op is Op.ATOMIC:
            return self.dialect.modify(out, pointer, values[0], access)
        if source.op is Op.COMPARE_EXCHANGE:
            return atomics.compare_exchange(out, pointer, values[0], values[1], access)
        type = values[0].type if values else access.element or source.type
        length = len(values) or access.length
        ordered = access.order is not Order.PLAIN and access.space is not Space.LOCAL
        if ordered and length == 1:
            if not values:
                return atomics.load(out, pointer, type, access)
            atomics.store(out, pointer, values[0], access)
            return None
        # LLVM has no atomic vectors. A volatile one is not torn, and passes the caches by.
        volatile, tail = "volatile" if ordered else "", f"{pointer}, align {type.size * length}"
        if values:
            if access.order is Order.RELEASE:
                atomics.fence(out, access)
            out.line(f"store {volatile} {out.pack(values)}, {tail}")
            return None
        if access.constant or access.space in (Space.CONSTANT, Space.PARAM):
            tail += INVARIANT
        loaded = out.value(type, length, f"load {volatile} {spell(type, length)}, {tail}")
        if access.order is Order.ACQUIRE:
            atomics.fence(out, access)
        self.results[source] = (
            [out.extract(loaded, index) for index in range(length)] if length > 1 else []
        )
        return loaded
