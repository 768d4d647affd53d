"""Turns recursion into jumps and a stack in local memory, since OpenCL's SPIR-V allows none.

Functions that can reach each other become one. Each of them stays behind as a way into it.
"""

from runtime.kernel_record import Fault
from translator.ir import (
    I1,
    I8,
    I32,
    Access,
    Block,
    Builder,
    Constant,
    Function,
    Instruction,
    Op,
    Space,
    Symbol,
    Type,
    Value,
    Variable,
)
from translator.ir.editing import carry_in_variables, dispatch, rewrite, substitute
from translator.ir.flow import reverse_postorder
from translator.passes.inline_calls import recursive_functions
from translator.targets.layout import MIN_ALIGNMENT, align, pack, symbols_in

STACK_BYTES = 8 << 10
"""Eight times CUDA's default. A thread that needs more ends the launch with a stack overflow."""
_LOCAL = Access(Space.LOCAL)


def remove_recursion(entry: Function) -> None:
    """Works before SSA form."""
    recursive = recursive_functions(entry)
    reach = {f: set(f.reachable()) for f in entry.reachable() if f in recursive}
    cycles = {tuple(g for g in reach if g in reach[f] and f in reach[g]): None for f in reach}
    for members in cycles:
        _Cycle(members)


class _Registers(dict[tuple[int, Type], Variable]):
    """Variables that carry arguments, or results, for all members: one a position and type."""

    def of(self, types: list[Type] | tuple[Type, ...]) -> list[Variable]:
        return [self.setdefault(key, Variable(key[1])) for key in enumerate(types)]


class _Cycle:
    """A frame holds a call's local variables, then what it saves, and last where it continues."""

    def __init__(self, members: tuple[Function, ...]) -> None:
        self.arguments, self.results, self.frame = _Registers(), _Registers(), Variable(I32)
        self.locals = {member: pack(symbols_in([member], Space.LOCAL)) for member in members}
        alignments = (symbol.align for symbol in symbols_in(list(members), Space.LOCAL))
        largest = max(size for _, size in self.locals.values())
        self.stack = Symbol(
            "stack", Space.LOCAL, STACK_BYTES + largest, max([MIN_ALIGNMENT, *alignments])
        )
        self.starts = {member: Block() for member in members}
        self.ends = {member: Block() for member in members}
        self.continuations: dict[Function, dict[int, Block]] = {member: {} for member in members}
        for member in members:
            self._open(member)
        merged = self._merge()
        for number, member in enumerate(members):
            self._leave_way_in(member, number, merged)

    def _parameters(self, member: Function) -> list[Variable]:
        return self.arguments.of([parameter.type for parameter in member.parameters])

    def _open(self, member: Function) -> None:
        """Leads its returns to its end, and its calls within the cycle to the callee's start."""
        member.blocks = [self.starts[member], *reverse_postorder(member)]
        builder = Builder(member, self.starts[member])
        received = map(builder.get, self._parameters(member))
        replacements: dict[Value, Value] = dict(zip(member.parameters, received, strict=True))
        builder.jump(member.blocks[1])
        calls: dict[Block, Instruction] = {}
        answers: dict[Value, list[Value]] = {}

        def rule(builder: Builder, each: Instruction) -> Value | None:
            if each.op is Op.ADDRESS and each.attr.space is Space.LOCAL:
                offset = self.locals[member][0][each.attr]
                return builder.emit(Op.ADD, builder.get(self.frame), offset)
            if each.op is Op.EXTRACT and each.args[0] in answers:
                return answers[each.args[0]][int(each.attr)]
            if each.op is Op.RETURN:
                _assign(builder, self.results.of(member.results), each.args)
                each.args = []
            if each.op is not Op.CALL or each.attr not in self.starts:
                return None
            _assign(builder, self._parameters(each.attr), each.args)
            calls[builder.block] = each
            builder.jump(after := builder.new_block())
            builder.block = after
            answers[each] = [*map(builder.get, self.results.of(each.attr.results))]
            return each

        substitute(member, replacements)
        rewrite(member, rule)
        carry_in_variables(member, {block: (block,) for block in member.blocks})
        live = _live_variables(member)
        unsaved = {self.frame, *self.results.values()}
        for block, call in calls.items():
            saved = [variable for variable in live[block.successors[0]] if variable not in unsaved]
            self._call(member, block, call.attr, saved)
        for end in (block.terminator for block in member.blocks):
            if end.op is Op.RETURN:
                end.op, end.blocks = Op.JUMP, [self.ends[member]]

    def _call(
        self, caller: Function, block: Block, callee: Function, saved: list[Variable]
    ) -> None:
        (after,) = block.instructions.pop().blocks
        places, end = {}, self.locals[caller][1]
        for variable in saved:
            places[variable] = align(end, variable.type.size)
            end = places[variable] + variable.type.size
        size, sites = align(end + I32.size, self.stack.align), self.continuations[callee]

        builder = Builder(caller, block)
        emit, frame = builder.emit, builder.get(self.frame)
        used = emit(Op.SUB, frame, builder.address(self.stack))
        with builder.when(emit(Op.SLT, STACK_BYTES - size, used)):
            emit(Op.TRAP, attr=Fault.STACK_OVERFLOW)
        for variable, offset in places.items():
            value = builder.resize(builder.get(variable), _stored(variable.type))
            emit(Op.STORE, emit(Op.ADD, frame, offset), value, attr=_LOCAL)
        site = Constant(I32, len(sites))
        emit(Op.STORE, emit(Op.ADD, frame, size - I32.size), site, attr=_LOCAL)
        builder.set(self.frame, emit(Op.ADD, frame, size))
        builder.jump(self.starts[callee])

        sites[site.bits] = builder.block = builder.new_block()
        frame = emit(Op.SUB, builder.get(self.frame), size)
        builder.set(self.frame, frame)
        for variable, offset in places.items():
            (value,) = builder.load(emit(Op.ADD, frame, offset), _stored(variable.type), _LOCAL)
            builder.set(variable, builder.resize(value, variable.type))
        builder.jump(after)

    def _merge(self) -> Function:
        """Its first parameter is the number of the member to start with."""
        inputs, outputs = list(self.arguments.values()), list(self.results.values())
        merged = Function("cycle", [I32, *(v.type for v in inputs)], [v.type for v in outputs])
        builder = Builder(merged)
        bottom = builder.address(self.stack)
        _assign(builder, [self.frame, *inputs], [bottom, *merged.parameters[1:]])
        dispatch(builder, merged.parameters[0], dict(enumerate(self.starts.values())))
        for member, builder.block in self.ends.items():
            merged.blocks += [*member.blocks, builder.block]
            frame = builder.get(self.frame)
            with builder.when(builder.emit(Op.EQ, frame, bottom)):
                builder.emit(Op.RETURN, *map(builder.get, outputs))
            (site,) = builder.load(builder.emit(Op.SUB, frame, I32.size), I32, _LOCAL)
            # Without continuations, all calls of it were in unreachable code.
            dispatch(builder, site, self.continuations[member] or {0: self.starts[member]})
        return merged

    def _leave_way_in(self, member: Function, number: int, merged: Function) -> None:
        member.blocks = []
        builder = Builder(member)
        own = dict(zip(self._parameters(member), member.parameters, strict=True))
        passed = (own.get(each, Constant(each.type, 0)) for each in self.arguments.values())
        answers = builder.call(merged, Constant(I32, number), *passed)
        by_variable = dict(zip(self.results.values(), answers, strict=True))
        builder.emit(Op.RETURN, *(by_variable[each] for each in self.results.of(member.results)))


def _assign(builder: Builder, variables: list[Variable], values: list[Value]) -> None:
    for variable, value in zip(variables, values, strict=True):
        builder.set(variable, value)


def _stored(type: Type) -> Type:
    return I8 if type is I1 else type


def _live_variables(function: Function) -> dict[Block, dict[Variable, None]]:
    """For each block, those that may be read from its start on before they are set. In order."""
    live: dict[Block, dict[Variable, None]] = {block: {} for block in function.blocks}
    changed = True
    while changed:
        changed = False
        for block in reversed(function.blocks):
            found = {variable: None for target in block.successors for variable in live[target]}
            for each in reversed(block.instructions):
                if each.op is Op.SET:
                    found.pop(each.attr, None)
                elif each.op is Op.GET:
                    found[each.attr] = None
            changed |= len(found) > len(live[block])
            live[block] = found
    return live
