"""IR values with Python's operators, so that a meaning reads like the manual's pseudo-code."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any, NamedTuple

from translator.builtins import compile_builtin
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
    Special,
    Type,
    Value,
    Variable,
)
from translator.ir.evaluate import EVALUATE
from translator.ir.types import INTEGERS


class Term:
    """A value that knows whether PTX reads it as signed, which decides `>>`, `<` and widening.

    The result of an operator is signed if its left side is. Operators are for integers and
    predicates; a Python number on the right takes the left side's type.
    """

    __slots__ = ("code", "signed", "value")

    def __init__(self, code: Code, value: Value, signed: bool = False) -> None:
        self.code = code
        self.value = value
        self.signed = signed

    @property
    def type(self) -> Type:
        return self.value.type

    @property
    def known(self) -> int | None:
        """The bits of a constant."""
        return self.value.bits if type(self.value) is Constant else None

    def like(self, other: Term | float) -> Term:
        if isinstance(other, Term):
            return other
        return Term(self.code, Constant.of(self.value.type, other), self.signed)

    def apply(
        self, op: Op, *others: Term | float, type: Type | None = None, attr: Any = None
    ) -> Term:
        """`op` on this term and `others`. The result has this term's type by default."""
        operands = [self.value]
        for other in others:
            operands.append(self.like(other).value)
        result = self.code.append(op, type or self.value.type, operands, attr)
        return Term(self.code, result, self.signed)

    def _binary(self, op: Op, other: Term | int, type: Type | None = None) -> Term:
        left = self.value
        right = other.value if isinstance(other, Term) else Constant(left.type, other)
        result: Value
        if isinstance(left, Constant) and isinstance(right, Constant):
            result = Constant(type or left.type, EVALUATE[op](left.type, left.bits, right.bits))
        elif isinstance(right, Constant) and not right.bits and op in _UNCHANGED_BY_ZERO:
            return self
        else:
            result = self.code.append(op, type or left.type, [left, right])
        return Term(self.code, result, self.signed and not type)

    def __add__(self, other: Term | int) -> Term:
        return self._binary(Op.ADD, other)

    def __sub__(self, other: Term | int) -> Term:
        return self._binary(Op.SUB, other)

    def __rsub__(self, other: int) -> Term:
        return self.like(other) - self

    def __neg__(self) -> Term:
        return 0 - self

    def __mul__(self, other: Term | int) -> Term:
        return self._binary(Op.MUL, other)

    def __and__(self, other: Term | int) -> Term:
        return self._binary(Op.AND, other)

    def __or__(self, other: Term | int) -> Term:
        return self._binary(Op.OR, other)

    def __xor__(self, other: Term | int) -> Term:
        return self._binary(Op.XOR, other)

    def __invert__(self) -> Term:
        return self ^ -1

    def __lshift__(self, other: Term | int) -> Term:
        return self._binary(Op.SHL, other)

    def __rlshift__(self, other: int) -> Term:
        return self.like(other) << self

    def __rshift__(self, other: Term | int) -> Term:
        return self._binary(Op.ASHR if self.signed else Op.LSHR, other)

    def eq(self, other: Term | int) -> Term:
        return self._binary(Op.EQ, other, I1)

    def ne(self, other: Term | int) -> Term:
        return self._binary(Op.NE, other, I1)

    def __lt__(self, other: Term | int) -> Term:
        return self._binary(Op.SLT if self.signed else Op.ULT, other, I1)

    def __le__(self, other: Term | int) -> Term:
        return self._binary(Op.SLE if self.signed else Op.ULE, other, I1)

    def __gt__(self, other: Term | int) -> Term:
        return self.like(other).with_sign(self.signed) < self

    def __ge__(self, other: Term | int) -> Term:
        return self.like(other).with_sign(self.signed) <= self

    def __bool__(self) -> bool:
        raise TypeError("a term has no value until the kernel runs")

    def min(self, other: Term | int) -> Term:
        return self._binary(Op.SMIN if self.signed else Op.UMIN, other)

    def max(self, other: Term | int) -> Term:
        return self._binary(Op.SMAX if self.signed else Op.UMAX, other)

    def high_product(self, other: Term) -> Term:
        return self.apply(Op.SMUL_HIGH if self.signed else Op.UMUL_HIGH, other)

    def lowest_set_bit(self) -> Term:
        """Its position, or the width if no bit is set."""
        return (~self & self - 1).apply(Op.POPCOUNT)

    def compare(self, predicate: str, other: Term | float) -> Term:
        """A comparison of floats, by LLVM's name for it."""
        return self.apply(Op.FCMP, other, type=I1, attr=predicate)

    def select(self, chosen: Term, otherwise: Term | float) -> Term:
        """`chosen` where this predicate holds."""
        otherwise = chosen.like(otherwise)
        if self.known is not None:
            return chosen if self.known else otherwise
        operands = [self.value, chosen.value, otherwise.value]
        return Term(self.code, self.code.append(Op.SELECT, chosen.type, operands), chosen.signed)

    def with_sign(self, signed: bool = True) -> Term:
        return Term(self.code, self.value, signed)

    def unsigned(self) -> Term:
        return Term(self.code, self.value)

    def resize(self, type: Type) -> Term:
        if self.value.type is type:
            return self
        return Term(self.code, self.code.resize(self.value, type, self.signed), self.signed)

    def widen(self) -> Term:
        return self.resize(INTEGERS[2 * self.type.bits])

    def bitcast(self, type: Type) -> Term:
        if self.value.type is type:
            return self
        return Term(self.code, self.code.bitcast(self.value, type), self.signed)

    def bits(self) -> Term:
        return self.bitcast(INTEGERS[self.type.bits])

    def field(self, position: int, width: int) -> Term:
        """Some of the bits, extended to the term's own width."""
        spare = self.type.bits - width
        if self.signed:
            return self << spare - position >> spare
        return self >> position if position == spare else self >> position & (1 << width) - 1

    def split(self, type: Type) -> list[Term]:
        """Its bits as values of a narrower type, the lowest first."""
        whole, part = self.bits().unsigned(), INTEGERS[type.bits]
        pieces = (whole >> shift for shift in range(0, whole.type.bits, type.bits))
        return [piece.resize(part).bitcast(type).with_sign(self.signed) for piece in pieces]


_UNCHANGED_BY_ZERO = frozenset({Op.ADD, Op.SUB, Op.OR, Op.XOR, Op.SHL, Op.LSHR, Op.ASHR})


def join(parts: Sequence[Term]) -> Term:
    """The inverse of `Term.split`."""
    width = parts[0].type.bits
    whole = INTEGERS[width * len(parts)]
    placed = (part.bits().unsigned().resize(whole) << i * width for i, part in enumerate(parts))
    return reduce(operator.or_, placed)


class Cell:
    """A value that a loop of the lowering's own changes."""

    def __init__(self, initial: Term) -> None:
        self._code = initial.code
        self._variable = Variable(initial.type)
        self.set(initial)

    def get(self) -> Term:
        return Term(self._code, self._code.get(self._variable))

    def set(self, term: Term) -> None:
        self._code.set(self._variable, term.value)


class Place(NamedTuple):
    """An address, and how the memory there is to be touched."""

    address: Term
    access: Access

    def offset(self, amount: Term | int) -> Place:
        if isinstance(amount, Term):
            amount = amount.resize(self.address.type)
        return Place(self.address + amount, self.access)

    def ordered(self, order: Order) -> Place:
        return Place(self.address, self.access._replace(order=order))

    def load(self, type: Type, length: int = 1) -> list[Term]:
        code = self.address.code
        return [Term(code, v) for v in code.load(self.address.value, type, self.access, length)]

    def store(self, *terms: Term) -> None:
        self.address.code.op(Op.STORE, self.address, *terms, attr=self.access)

    def atomic(self, kind: AtomicKind, operand: Term) -> Term:
        access = self.access._replace(kind=kind)
        return self.address.code.op(Op.ATOMIC, self.address, operand, attr=access)

    def compare_exchange(self, expected: Term, new: Term) -> Term:
        code = self.address.code
        return code.op(Op.COMPARE_EXCHANGE, self.address, expected, new, attr=self.access)

    def update(self, type: Type, change: Callable[[Term], Term]) -> Term:
        """Atomically replace an integer with `change` of it, and give the old one."""
        guess = Cell(*self.ordered(Order.RELAXED).load(type))
        with self.address.code.loop() as leave_if:
            expected = guess.get()
            guess.set(found := self.compare_exchange(expected, change(expected)))
            leave_if(found.eq(expected))
        return found


Library = dict[object, Function]
"""One kernel's helper functions, each built once."""


class Code(Builder):
    """A builder that speaks in terms."""

    def __init__(self, function: Function, library: Library) -> None:
        super().__init__(function)
        self.library = library

    def append(self, op: Op, type: Type, operands: list[Value], attr: Any = None) -> Instruction:
        """`emit` without its inference, which would be most of the time that lowering takes."""
        instruction = Instruction(op, type, operands, attr, (), self.line)
        self.block.instructions.append(instruction)
        return instruction

    def op(self, op: Op, *operands: Term | int, type: Type | None = None, attr: Any = None) -> Term:
        values = (term.value if isinstance(term, Term) else term for term in operands)
        return Term(self, self.emit(op, *values, type=type, attr=attr))

    def constant(self, number: float, type: Type = I32) -> Term:
        return Term(self, Constant.of(type, number))

    def special(self, special: Special) -> Term:
        type = I64 if special in (Special.GRID_WORKSPACE, Special.GRID_ID) else I32
        return self.op(Op.SPECIAL, type=type, attr=special)

    def builtin(self, function: object, *arguments: Term) -> Term:
        """Call a function of the native subset that has one result."""
        return self.call_builtin(function, arguments)[0]

    def call_builtin(self, function: object, arguments: Sequence[Term]) -> list[Term]:
        if function not in self.library:
            self.library[function] = compile_builtin(function)
        return self.invoke(self.library[function], arguments)

    def helper(
        self, name: str, arguments: Sequence[Term], build: Callable[[list[Term]], list[Term]]
    ) -> list[Term]:
        """Call the function that `build` writes, which only the first use of `name` has to do."""
        if name not in self.library:
            types = [term.type for term in arguments]
            self.library[name] = build_function(
                name, types, lambda _, *terms: build([*terms]), self.library
            )
        return self.invoke(self.library[name], arguments)

    def invoke(self, function: Function, arguments: Sequence[Term]) -> list[Term]:
        return [Term(self, v) for v in self.call(function, *(term.value for term in arguments))]

    @contextmanager
    def loop(self) -> Iterator[Callable[[Term], None]]:
        """Repeat what is built inside. It is given a function that leaves if a predicate holds."""
        head, after = self.new_block(), self.new_block()

        def leave_if(condition: Term) -> None:
            self.branch(condition.value, after, rest := self.new_block())
            self.block = rest

        self.jump(head)
        self.block = head
        yield leave_if
        self.jump(head)
        self.block = after


def build_function(
    name: str, parameters: Sequence[Type], build: Callable[..., list[Term]], library: Library
) -> Function:
    """`build` takes a `Code` and then the parameters, and gives the results."""
    function = Function(name, parameters)
    code = Code(function, library)
    results = build(code, *(Term(code, parameter) for parameter in function.parameters))
    function.results = tuple(term.type for term in results)
    code.op(Op.RETURN, *results)
    return function
