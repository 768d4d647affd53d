"""Leaves only global addresses, and offsets into the three buffers that a SPIR-V kernel has.

A generic address of shared, local or parameter memory is its offset under a tag that no real
address has. An access tests only for the tags that the kernel makes, and most make none.
"""

from translator.ir import (
    I32,
    I64,
    Access,
    AtomicKind,
    Builder,
    Constant,
    Function,
    Instruction,
    Op,
    Space,
    Value,
    Variable,
)
from translator.ir.editing import rewrite
from translator.passes import run_pass
from translator.passes.promote_variables import promote_variables
from translator.targets.layout import MIN_ALIGNMENT, pack, symbols_in

_TAGS = {Space.SHARED: 0x4000_0001, Space.LOCAL: 0x4000_0002, Space.PARAM: 0x4000_0003}
"""The high word of the address."""


def place_locals(entry: Function) -> tuple[int, int]:
    """Without recursion, one frame holds those of all functions. Gives its size and alignment."""
    offsets, size = pack(symbols_in(entry.reachable(), Space.LOCAL))

    def rule(_: Builder, instruction: Instruction) -> Value | None:
        return Constant(I32, offsets[instruction.attr]) if instruction.op is Op.ADDRESS else None

    for function in entry.reachable():
        rewrite(function, rule)
    return size, max([MIN_ALIGNMENT, *(symbol.align for symbol in offsets)])


def resolve_generic_addresses(entry: Function) -> None:
    functions = entry.reachable()
    made = {each.attr for f in functions for each in f.instructions() if each.op is Op.TO_GENERIC}
    spaces = [space for space in _TAGS if space in made]
    loaded: dict[Value, list[Variable]] = {}

    def rule(builder: Builder, each: Instruction) -> Value | None:
        match each.op:
            case Op.TO_GENERIC:
                offset = builder.resize(each.args[0], I64, signed=True)
                return builder.emit(Op.ADD, offset, _TAGS[each.attr] << I32.bits)
            case Op.FROM_GENERIC:
                return builder.resize(each.args[0], I32)
            case Op.IN_SPACE:
                return _is_in(builder, each.args[0], each.attr)
            case Op.EXTRACT if each.args[0] in loaded:
                return builder.get(loaded[each.args[0]][each.attr])
        if not each.args or not isinstance(each.attr, Access) or each.attr.space != Space.GENERIC:
            return None
        reads = each.op in (Op.LOAD, Op.LOAD_VECTOR)
        results = _try_each(builder, each, [s for s in spaces if reads or s is not Space.PARAM])
        if each.op is Op.LOAD_VECTOR:
            loaded[each] = results
        return each if len(results) != 1 else builder.get(results[0])

    for function in functions:
        rewrite(function, rule)
        run_pass(promote_variables, function)


def _is_in(builder: Builder, address: Value, space: Space) -> Value:
    tag = builder.resize(builder.emit(Op.LSHR, address, I32.bits), I32)
    return builder.emit(Op.EQ, tag, _TAGS[space])


def _try_each(builder: Builder, generic: Instruction, spaces: list[Space]) -> list[Variable]:
    (address, *values), access = generic.args, generic.attr
    types = [] if generic.op is Op.STORE else [access.element or generic.type] * access.length
    results, done = [Variable(type) for type in types], builder.new_block()

    def perform(space: Space) -> None:
        place, exact = builder.resize(address, space.address_type), access._replace(space=space)
        if generic.op is Op.LOAD_VECTOR:
            found = builder.load(place, types[0], exact, access.length)
        else:
            found = [builder.emit(generic.op, place, *values, type=generic.type, attr=exact)]
        for variable, value in zip(results, found, strict=False):
            builder.set(variable, value)
        builder.jump(done)

    for space in spaces:
        with builder.when(_is_in(builder, address, space)):
            perform(space)
    perform(Space.GLOBAL)
    builder.block = done
    return results


def read_arguments_from_memory(function: Function) -> None:
    """For a kernel whose argument is only the address of its array of bytes."""

    def rule(builder: Builder, each: Instruction) -> None:
        if isinstance(each.attr, Access) and each.attr.space is Space.PARAM:
            (start,) = builder.load(Constant(I32, 0), I64, Access(Space.PARAM))
            each.args[0] = builder.emit(Op.ADD, start, builder.resize(each.args[0], I64))
            each.attr = each.attr._replace(space=Space.CONSTANT)

    rewrite(function, rule)


def expand_wrapping_atomics(function: Function) -> None:
    """SPIR-V's increment and decrement have no limit, so these retry a compare-and-swap."""

    def rule(builder: Builder, each: Instruction) -> Value | None:
        kind = each.attr.kind if each.op is Op.ATOMIC else None
        if kind not in (AtomicKind.UINC_WRAP, AtomicKind.UDEC_WRAP):
            return None
        emit, (address, limit), guess = builder.emit, each.args, Variable(I32)
        retry, done = builder.new_block(), builder.new_block()
        builder.set(guess, Constant(I32, 0))
        builder.jump(retry)
        builder.block = retry
        old = builder.get(guess)
        if kind is AtomicKind.UINC_WRAP:
            new = emit(Op.SELECT, emit(Op.ULT, old, limit), emit(Op.ADD, old, 1), 0)
        else:  # Below 0 it wraps to the largest number.
            new = emit(Op.UMIN, emit(Op.SUB, old, 1), limit)
        found = emit(Op.COMPARE_EXCHANGE, address, old, new, attr=each.attr._replace(kind=None))
        builder.set(guess, found)
        builder.branch(emit(Op.EQ, found, old), done, retry)
        builder.block = done
        return found

    rewrite(function, rule)
    promote_variables(function)
