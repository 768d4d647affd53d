"""Turns a function's operands into terms, and terms back into its registers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

from translator.errors import TranslationError, excerpt
from translator.ir import (
    I1,
    I32,
    I64,
    VOID,
    Access,
    Block,
    Constant,
    Op,
    Space,
    Symbol,
    Value,
    Variable,
)
from translator.ir.types import INTEGERS
from translator.lower.forms import PRED, TYPES, PtxType
from translator.lower.names import KernelParameter, Names, VectorRegister
from translator.lower.program import Program
from translator.lower.special_registers import SPECIAL_REGISTERS, VECTOR_REGISTERS
from translator.lower.terms import Code, Place, Term
from translator.ptx.body import split_offset
from translator.ptx.constants import encode, evaluate
from translator.ptx.initializers import function_address
from translator.ptx.module import PtxFunction

SINK = "_"


class Emitter(Code):
    """Builds one function.

    Most registers are written once and read soon after, so their values are passed on directly. A
    register becomes a `Variable` with GETs and SETs only if it is read where its value is unknown.
    A rule that builds blocks of its own must therefore read and write outside them.
    """

    def __init__(self, program: Program, source: PtxFunction) -> None:
        super().__init__(program.functions[source], program.library)
        self.program = program
        self.source = source
        self.names = Names(program.lookup)
        self.carry = Variable(I1, "carry")
        self.stack_area: Symbol | None = None
        self.stack_used = Variable(I32, "stack")
        self._known: dict[Variable, Value] = {}
        self._writes: dict[tuple[Block, Variable], Value] = {}
        self._fetched: set[Variable] = set()

    def fetch(self, register: Variable) -> Value:
        """A register's value. It has the register's width, but may be a float where that is not."""
        value = self._known.get(register)
        if value is None:
            value = self._known[register] = self.append(Op.GET, register.type, [], register)
            self._fetched.add(register)
        return value

    def assign(self, register: Variable, value: Value) -> None:
        self._known[register] = self._writes[self.block, register] = value

    def enter(self, block: Block) -> None:
        """Go on in a block that can be reached from anywhere."""
        self.block = block
        self._known = {}

    @contextmanager
    def guarded(self, condition: Term) -> Iterator[None]:
        """Like `when`, for code that reads or writes registers."""
        outer, self._known = self._known, {}
        with self.when(condition.value):
            yield
        for register in self._known:
            outer.pop(register, None)
        self._known = outer

    def finish(self) -> None:
        """Give each block the SETs that other blocks need."""
        for (block, register), value in self._writes.items():
            if register in self._fetched:
                terminator = block.instructions.pop()
                self.block, self.line = block, terminator.line
                self.append(Op.SET, VOID, [self.bitcast(value, register.type)], register)
                block.instructions.append(terminator)

    def read(self, operand: str, type: PtxType) -> Term:
        """A source operand. Of a register that is wider than `type`, the low bits count."""
        if operand[:1] in "-0123456789":
            return Term(self, _immediate(operand, type), type.signed)
        register = self.names[operand]
        if isinstance(register, Variable):
            value = self.fetch(register)
            if value.type is type.ir:
                return Term(self, value, type.signed)
            if value.type.bits < type.ir.bits or type is PRED:
                raise _mismatch(operand, type.name)
            term = Term(self, value)
        else:
            term = self._other_operand(operand, type)
        if term.type.bits != type.ir.bits:
            term = term.bits().resize(INTEGERS[type.ir.bits])
        return term.bitcast(type.ir).with_sign(type.signed)

    def write(self, operand: str, term: Term, guard: Term | None = None) -> None:
        """A register that is wider than `term` gets it extended. Nothing changes unless `guard`."""
        register = self.names[operand]
        if not isinstance(register, Variable):
            if operand.startswith("{"):
                self.write(self.elements(operand, 1)[0], term, guard)
            elif operand != SINK:
                raise TranslationError(f"'{excerpt(operand)}' is not a declared register")
            return
        bits, given = register.type.bits, term.value.type.bits
        if given != bits:
            if given > bits or given == 1:
                raise _mismatch(operand, "pred" if given == 1 else f"b{given}")
            term = term.bits().resize(INTEGERS[bits])
        if guard is not None:
            term = guard.select(term, Term(self, self.fetch(register)).bitcast(term.type))
        self.assign(register, term.value)

    def elements(self, operand: str, length: int | None = None) -> list[str]:
        """The operands within `{a,b}` or a vector register. A scalar is its own only element."""
        if operand.startswith("{"):
            parts = operand[1:-1].split(",")
        elif operand in VECTOR_REGISTERS:
            parts = [f"{operand}.{axis}" for axis in "xyzw"]
        else:
            register = self.names[operand]
            parts = register.parts if isinstance(register, VectorRegister) else [operand]
        if length not in (None, len(parts)):
            raise TranslationError(f"'{excerpt(operand)}' should have {length} elements")
        return parts

    def read_all(self, operand: str, type: PtxType, length: int | None = None) -> list[Term]:
        return [self.read(part, type) for part in self.elements(operand, length)]

    def write_all(self, operand: str, terms: Sequence[Term]) -> None:
        for part, term in zip(self.elements(operand, len(terms)), terms, strict=True):
            self.write(part, term)

    def place(self, operand: str, access: Access) -> Place:
        """What `[name+offset]` points at. A variable gives its space to a generic access."""
        name, offset = self.split_address(operand)
        meaning = self.names[name]
        if isinstance(meaning, Symbol | KernelParameter):
            base = self._address_of(meaning)
            space = meaning.space if isinstance(meaning, Symbol) else Space.PARAM
            if access.space not in (Space.GENERIC, space):
                raise TranslationError(f"{name} is not in {access.space} memory")
            access = access._replace(space=space)
        else:
            base = self._bits_of(name)
        return Place(base.resize(access.space.address_type) + offset, access)

    def split_address(self, operand: str) -> tuple[str, Term | int]:
        """The name and the byte offset in `[name+8]`, `array[2]` or `array[register+2]`."""
        name, bracket, inside = operand.removesuffix(".unified").partition("[")
        if bracket and inside.endswith("]"):
            inner, number = split_offset(inside[:-1])
            if not name:
                return inner, number
            if isinstance(array := self.names[name], Symbol | KernelParameter):
                index = self._bits_of(inner).resize(self._address_of(array).type) + number
                return name, index * self.program.element_sizes[array]
        raise TranslationError(f"'{excerpt(operand)}' is not an address")

    def _bits_of(self, name: str) -> Term:
        """Of a register of any width. No name stands for 0."""
        register = self.names[name]
        if isinstance(register, Variable):
            return Term(self, self.fetch(register)).bits()
        if name:
            raise TranslationError(f"{name} is not a declared register or variable")
        return self.constant(0, I64)

    def _address_of(self, variable: Symbol | KernelParameter) -> Term:
        if isinstance(variable, KernelParameter):
            return self.constant(variable.offset)
        return Term(self, self.address(variable))

    def _other_operand(self, operand: str, type: PtxType) -> Term:
        """Anything but a plain register or number."""
        if operand in SPECIAL_REGISTERS:
            return SPECIAL_REGISTERS[operand](self)
        if (variable := self.program.module.variables.get(operand)) and variable.is_reference:
            return self.place(f"[{operand}]", Access(Space.GLOBAL, constant=True)).load(I64)[0]
        if operand[0] == "!" and type is PRED and "!" not in operand[1:]:
            return ~self.read(operand[1:], type)
        if operand[0] == "{":
            return self.read_all(operand, type, 1)[0]
        if operand[0] in "(+~!." or operand.startswith("WARP_SZ"):
            return Term(self, _immediate(operand, type))
        name, offset = self.split_address(operand) if "[" in operand[1:] else split_offset(operand)
        meaning = self.names[name]
        if isinstance(meaning, Symbol | KernelParameter):
            return self._address_of(meaning) + offset
        if isinstance(meaning, PtxFunction):
            return self.constant(function_address(meaning.name), I64)
        if isinstance(meaning, Variable):
            return self.read(name, TYPES[f"b{max(type.bits, 8)}"]) + offset
        problem = "cannot be used here" if meaning else "is not declared, or is not supported"
        raise TranslationError(f"{name} {problem}")


@lru_cache(maxsize=1 << 16)
def _immediate(text: str, type: PtxType) -> Constant:
    number = evaluate(text)
    if type is PRED:
        return Constant(I1, bool(number))
    return Constant(type.ir, int.from_bytes(encode(number, type.size, type.ir.is_float), "little"))


def _mismatch(operand: str, type: str) -> TranslationError:
    return TranslationError(f"register {operand} cannot hold a .{type}")
