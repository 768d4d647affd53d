"""Turns what a GPU cannot do by itself into built-ins and messages for the host."""

from runtime.backends.gpu.abi import Mailbox
from runtime.kernel_record import Service
from runtime.native import offset
from translator.builtins import services
from translator.ir import (
    I1,
    I32,
    I64,
    Access,
    AtomicKind,
    Builder,
    Constant,
    Function,
    Instruction,
    Op,
    Order,
    Scope,
    Space,
    Special,
    Symbol,
    Value,
)
from translator.ir.editing import rewrite
from translator.native import compile_function
from translator.targets.gpu.lower_launch import from_preamble
from translator.targets.gpu.stop_after_faults import announce_fault
from translator.targets.layout import THREAD_AXES, special

_BUILT_INS = {
    Service.PRINTF: services.print_formatted,
    Service.ASSERT_FAIL: services.report_assertion,
    Service.MALLOC: services.allocate,
    Service.FREE: services.release,
}
_POSITION = (Special.BLOCK_X, Special.BLOCK_Y, Special.BLOCK_Z, *THREAD_AXES)


def lower_services(entry: Function) -> tuple[int, ...]:
    """Works before inlining. Gives the services that the kernel may ask for."""
    used: dict[Service, Function] = {}

    def rule(builder: Builder, instruction: Instruction) -> Value | None:
        if instruction.op is Op.TRAP:
            mailbox, code = from_preamble(builder, "mailbox", I64), Constant(I32, instruction.attr)
            for field, value in (
                ("kernel", from_preamble(builder, "kernel", I32)),
                ("fault", code),
            ):
                place = builder.emit(Op.ADD, mailbox, offset(Mailbox, field))
                builder.emit(Op.STORE, place, value, attr=Access(Space.GLOBAL, Order.RELEASE))
            announce_fault(builder)
            instruction.op = Op.EXIT
        if instruction.op is not Op.SERVICE:
            return None
        service = Service(instruction.attr)
        if service not in used:
            used[service] = compile_function(_BUILT_INS[service])
        operands = [from_preamble(builder, "mailbox", I64), *instruction.args]
        if service is Service.ASSERT_FAIL:
            operands[5:] = [special(builder, which) for which in _POSITION]
        return builder.call(used[service], *operands)[0]

    for function in entry.reachable():
        rewrite(function, rule)
    return tuple(map(int, used))


def count_at_barriers(entry: Function) -> None:
    """`BARRIER_COUNT` through a word of shared memory."""
    counter = Symbol("barrier count", Space.SHARED, I32.size, I32.size)
    plain = Access(Space.SHARED)
    adding = Access(Space.SHARED, Order.RELAXED, Scope.BLOCK, AtomicKind.ADD)

    def rule(builder: Builder, instruction: Instruction) -> Value | None:
        if instruction.op is not Op.BARRIER_COUNT:
            return None
        address = builder.address(counter)
        builder.emit(Op.BARRIER)  # All have read the last count.
        builder.emit(Op.STORE, address, Constant(I32, 0), attr=plain)
        builder.emit(Op.BARRIER)
        builder.emit(Op.ATOMIC, address, builder.resize(instruction.args[0], I32), attr=adding)
        builder.emit(Op.BARRIER)
        return builder.load(address, I32, plain)[0]

    for function in entry.reachable():
        rewrite(function, rule)


def return_exits(entry: Function) -> None:
    """Only a kernel can end its thread, so other functions say in a last result that it should."""
    called = entry.reachable()[1:]
    exiting = {
        function
        for function in called
        if any(each.op is Op.EXIT for f in function.reachable() for each in f.instructions())
    }
    for function in exiting:
        function.results += (I1,)

    def check(builder: Builder, instruction: Instruction) -> Value | None:
        if instruction.op is not Op.CALL or instruction.attr not in exiting:
            return None
        builder.block.instructions.append(instruction)
        last = len(instruction.attr.results) - 1
        with builder.when(builder.emit(Op.EXTRACT, instruction, type=I1, attr=last)):
            builder.emit(Op.EXIT)
        return instruction

    for function in [entry, *called] if exiting else ():
        rewrite(function, check)
        for end in (block.terminator for block in function.blocks if function in exiting):
            if end.op is Op.RETURN:
                end.args.append(Constant(I1, 0))
            elif end.op is Op.EXIT:
                zeros = [Constant(type, 0) for type in function.results[:-1]]
                end.op, end.args, end.attr = Op.RETURN, [*zeros, Constant(I1, 1)], None
