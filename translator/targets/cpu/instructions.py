"""The instructions that neither move lanes between blocks nor wait for other lanes."""

from runtime.backends.cpu.grid import CHECKED
from runtime.backends.cpu.warp import SECTION, Warp
from translator.analysis.shapes import EXACT
from translator.ir import I1, I64, VOID, Access, Instruction, Op, Order, Scope, Special
from translator.ir.opcodes import Effect
from translator.targets import atomics
from translator.targets.cpu import lanes, x86
from translator.targets.cpu.access_checks import emit_check
from translator.targets.cpu.atomic_updates import emit_atomic
from translator.targets.cpu.comparisons import compare_in_scalars
from translator.targets.cpu.context import Context, field
from translator.targets.cpu.lanes import Lanes, whole
from translator.targets.cpu.loads import emit_load
from translator.targets.cpu.lower_memory import Origin
from translator.targets.cpu.products import emit_row_load
from translator.targets.cpu.stores import emit_store
from translator.targets.writer import INVARIANT, Operand, constant

_OF_WARP: dict[object, tuple[str, int]] = {
    Special.WARP: ("index", 0),
    Origin.LOCAL: ("local", 0),
    **{Special[f"THREAD_{axis}"]: ("thread", index) for index, axis in enumerate("XYZ")},
}
_OF_BLOCK: dict[object, tuple[str, int]] = {
    Special.PROCESSOR: ("processor", 0),
    Special.PROCESSOR_COUNT: ("device.executors", 0),
    Special.DYNAMIC_SHARED_BYTES: ("launch.dynamic_shared_bytes", 0),
    Special.GRID_WORKSPACE: ("launch.workspace", 0),
    Special.GRID_ID: ("launch.number", 0),
    Origin.SHARED: ("shared", 0),
    Origin.PARAM: ("launch.parameters", 0),
    **{
        Special[f"{name}_{axis}"]: (path, index)
        for name, path in [
            ("BLOCK", "index"),
            ("BLOCK_SIZE", "launch.block_size"),
            ("GRID_SIZE", "launch.grid_size"),
        ]
        for index, axis in enumerate("XYZ")
    },
}


def emit_instruction(context: Context, instruction: Instruction, used: bool) -> Lanes | None:
    out, op, detail = context.out, instruction.op, instruction.attr
    shape = context.shape(instruction)
    if shape.known == EXACT:
        return None
    if context.plan.layout.kind == CHECKED and isinstance(detail, Access):
        emit_check(context, instruction)
    match op:
        case Op.SPECIAL:
            bases = (_special(context, detail, lane) for lane in shape.firsts(out.width))
            return Lanes(shape, tuple(out.resize(base, instruction.type) for base in bases))
        case Op.ADDRESS:
            variables = out.pointer(context.of_block("launch.variables"))
            return whole(out.load(out.offset(variables, 8 * detail), I64, 1, INVARIANT))
        case Op.EXTRACT:
            return context.loaded[instruction.args[0]][int(detail)]
        case _ if op.effect is Effect.PURE:
            return _compute(context, instruction)
        case Op.LOAD:
            return emit_load(context, instruction)[0]
        case Op.LOAD_VECTOR:
            context.loaded[instruction] = emit_load(context, instruction)
        case Op.NATIVE:
            context.loaded[instruction] = emit_row_load(context, instruction)
        case Op.STORE:
            emit_store(context, instruction)
        case Op.ATOMIC | Op.COMPARE_EXCHANGE:
            old = emit_atomic(context, instruction, used)
            return whole(old) if old else None
        case Op.FENCE if detail.scope is not Scope.BLOCK and detail.order is Order.SEQ_CST:
            atomics.fence(out, detail)
        case Op.FENCE | Op.SLEEP:
            context.compiler_barrier()
        case Op.GIVE_WAY:
            context.support("give_way", VOID)
        case Op.CLOCK:
            return whole(context.support("clock", I64))
        case Op.ACTIVE_MASK:
            return whole(context.mask)
        case Op.FIRST_ACTIVE:
            return whole(context.first_active(instruction.args[0]))
        case Op.SERVICE:
            return whole(_serve(context, instruction))
        case _:
            raise NotImplementedError(op.name)
    return None


def _compute(context: Context, instruction: Instruction) -> Lanes:
    out, shape = context.out, context.shape(instruction)
    if shape.is_varying and (mask := compare_in_scalars(context, instruction)):
        return whole(out.cast("bitcast", mask, I1, out.width))  # A branch undoes that.
    if shape.is_varying:
        vectors = [context.vector(value) for value in instruction.args]
        return whole(x86.emit_arithmetic(out, context.processor, instruction, vectors))
    operands = [context.lanes(value) for value in instruction.args]
    bases = [
        x86.emit_arithmetic(
            out, context.processor, instruction, [lanes.in_lane(out, o, lane) for o in operands]
        )
        for lane in shape.firsts(out.width)
    ]
    if not shape.wrap:
        return Lanes(shape, tuple(bases))
    # Either it is inherited, or this is the widening.
    narrow = next((o.narrow for o in operands if o.shape.wrap), operands[0].parts)
    return Lanes(shape, tuple(bases), narrow)


def _special(context: Context, which: Special | Origin, lane: int) -> Operand:
    out = context.out
    if which is Origin.STACK_ROOM:
        top = out.assembly(I64, "mov %rsp, $0", "=r")
        return out.binary("sub", top, context.of_warp("stack_limit"))
    if which in context.specials:
        return context.specials[which]
    if which in _OF_WARP:
        path, index = _OF_WARP[which]
        value = context.of_warp(path, index + lane // SECTION * 3)
        # The mask tells LLVM that indexes are small, which settles most tests for wrapping.
        return value if which is Origin.LOCAL else out.binary("and", value, 1023)
    return context.of_block(*_OF_BLOCK[which])


def _serve(context: Context, service: Instruction) -> Operand:
    out = context.out

    def one_lane(lane: Operand, *scalars: Operand) -> list[Operand]:
        for index, scalar in enumerate(scalars):
            out.store(out.offset(context.warp, field(Warp, "operands", index)[0]), scalar)
        return [context.support("serve", I64, constant(I64, service.attr), lane)]

    return context.for_each_lane([context.operand(v) for v in service.args], [I64], one_lane)[0]
