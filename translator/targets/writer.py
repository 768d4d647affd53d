"""LLVM assembly as text: typed operands, and the body of a function line by line."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, Protocol

from translator.ir import F32, F64, I1, I32, I64, VOID, Scope, Type
from translator.ir.types import INTEGERS

POINTER = Type("ptr", 64)
POINTERS = [POINTER, *(Type(f"ptr addrspace({space})", 64) for space in range(1, 8))]
"""By LLVM's number for their address space."""
Kind = tuple[Type, int]
"""An element type and a number of lanes."""
INVARIANT = ", !invariant.load !{}"
_SPELLINGS = {F32: "float", F64: "double"}


def spell(type: Type, lanes: int = 1) -> str:
    name = _SPELLINGS.get(type, type.name)
    return name if lanes == 1 else f"<{lanes} x {name}>"


def mangle(type: Type, lanes: int = 1) -> str:
    """A type as the names of overloaded intrinsics spell it."""
    name = f"p{POINTERS.index(type)}" if type in POINTERS else type.name
    return name if lanes == 1 else f"v{lanes}{name}"


def returned(results: Sequence[Kind]) -> Kind:
    """What a function with these results returns: nothing, the one, or a structure."""
    if len(results) > 1:
        return Type("{" + ", ".join(spell(*result) for result in results) + "}", 0), 1
    return results[0] if results else (VOID, 1)


def quote(data: bytes) -> str:
    return '"' + "".join(f"\\{byte:02X}" for byte in data) + '"'


class Operand(NamedTuple):
    """A scalar if `lanes` is 1. `bits` is set for a constant that is the same in all lanes."""

    type: Type
    lanes: int
    name: str
    bits: int | None = None

    def __str__(self) -> str:
        return f"{spell(self.type, self.lanes)} {self.name}"

    def like(self, bits: int) -> "Operand":
        return constant(self.type, bits, self.lanes)


def constant(type: Type, bits: int, lanes: int = 1) -> Operand:
    bits &= type.mask
    text = f"bitcast (i{type.bits} {bits} to {spell(type)})" if type.is_float else str(bits)
    return Operand(type, lanes, text if lanes == 1 else f"splat ({spell(type)} {text})", bits)


def table(type: Type, entries: Sequence[int]) -> Operand:
    """A constant vector of integers."""
    if len(set(entries)) == 1:
        return constant(type, entries[0], len(entries))
    text = ", ".join(f"{type.name} {entry & type.mask}" for entry in entries)
    return Operand(type, len(entries), f"<{text}>")


class ScalarWriter(Protocol):
    """What arithmetic and one thread's control flow ask of a writer. SPIR-V has one, too."""

    def fresh(self, stem: str) -> str: ...
    def start(self, label: str) -> None: ...
    def jump(self, label: str) -> None: ...
    def branch(self, condition: Operand, taken: str, otherwise: str) -> None: ...
    def give_back(self, results: Sequence[Operand]) -> None: ...
    def intrinsic(self, name: str, first: Operand, *others: Operand) -> Operand: ...
    def binary(self, opcode: str, left: Operand, right: Operand | int) -> Operand: ...
    def compare(self, predicate: str, left: Operand, right: Operand | int) -> Operand: ...
    def negate(self, real: Operand) -> Operand: ...
    def select(self, condition: Operand, taken: Operand, otherwise: Operand) -> Operand: ...
    def cast(self, opcode: str, operand: Operand, type: Type) -> Operand: ...
    def resize(self, operand: Operand, type: Type, signed: bool = False) -> Operand: ...
    def slot(self, type: Type) -> Operand: ...
    def load(self, pointer: Operand, type: Type) -> Operand: ...
    def store(self, pointer: Operand, operand: Operand) -> None: ...


class Module:
    def __init__(self, scopes: Mapping[Scope, str] | None = None) -> None:
        self.scopes = scopes or {}
        """The target's names for the scopes that are narrower than the whole system."""
        self.declarations: dict[str, str] = {}
        self.definitions: list[str] = []
        self.helpers: dict[object, tuple[str, list[Kind]]] = {}
        """The names and results of functions that emitters made for their own use."""

    def __str__(self) -> str:
        return "\n".join([*self.declarations.values(), *self.definitions])


class Writer:
    """Builds one function of a module."""

    def __init__(self, module: Module, stack: int = 0) -> None:
        """`stack` is the address space of the target's stack."""
        self.module = module
        self._stack = stack
        self.label = "entry"
        self._slots: list[str] = []
        self._lines: list[str] = []
        self._pieces = [self._slots, self._lines]
        self._count = 0

    def define(self, header: str) -> None:
        self.module.definitions += [f"define {header} {{", "entry:", *chain(*self._pieces), "}"]

    def reserve(self, lines: list[str]) -> None:
        """Put here whatever `lines` holds in the end."""
        self._lines = []
        self._pieces += [lines, self._lines]

    def fresh(self, stem: str) -> str:
        self._count += 1
        return f"{stem}{self._count}"

    def line(self, text: str) -> None:
        self._lines.append(text)

    def value(self, type: Type, lanes: int, text: str) -> Operand:
        if type is VOID:
            self._lines.append(text)
            return Operand(VOID, 1, "")
        self._count += 1
        name = f"%v{self._count}"
        self._lines.append(f"{name} = {text}")
        return Operand(type, lanes, name)

    # Control

    def start(self, label: str) -> None:
        self.label = label
        self._lines.append(f"{label}:")

    def jump(self, label: str) -> None:
        self._lines.append(f"br label %{label}")

    def branch(self, condition: Operand, taken: str, otherwise: str, likely: bool = False) -> None:
        weights = ', !prof !{!"branch_weights", i32 100000, i32 1}' if likely else ""
        self._lines.append(f"br {condition}, label %{taken}, label %{otherwise}{weights}")

    def phi(self, *incoming: tuple[Operand, str]) -> Operand:
        type, lanes = incoming[0][0][:2]
        sources = ", ".join(f"[{operand.name}, %{label}]" for operand, label in incoming)
        return self.value(type, lanes, f"phi {spell(type, lanes)} {sources}")

    def call(
        self, name: str, type: Type, lanes: int, *arguments: Operand, align: int = 0
    ) -> Operand:
        """Call an intrinsic, declaring it on first use. `align` is that of its pointers."""
        result = spell(type, lanes)
        if name not in self.module.declarations:
            parameters = ", ".join(spell(each.type, each.lanes) for each in arguments)
            self.module.declarations[name] = f"declare {result} @{name}({parameters})"
        passed = ", ".join(
            f"{spell(POINTER, each.lanes)} align {align} {each.name}"
            if align and each.type is POINTER
            else str(each)
            for each in arguments
        )
        return self.value(type, lanes, f"call {result} @{name}({passed})")

    def call_function(
        self, name: str, results: Sequence[Kind], arguments: Iterable[Operand], convention: str = ""
    ) -> list[Operand]:
        kind = returned(results)
        answer = self.value(
            *kind, f'call {convention} {spell(*kind)} @"{name}"({listed(arguments)})'
        )
        return self.unpack(answer, results)

    def unpack(self, answer: Operand, results: Sequence[Kind]) -> list[Operand]:
        """The parts of what a call with these results returned."""
        if len(results) == 1:
            return [answer]
        return [self.value(*each, f"extractvalue {answer}, {i}") for i, each in enumerate(results)]

    def assembly(self, type: Type, text: str, constraints: str, *arguments: Operand) -> Operand:
        code = f'asm sideeffect {quote(text.encode())}, "{constraints}"'
        return self.value(type, 1, f"call {spell(type)} {code}({listed(arguments)})")

    def give_back(self, results: Sequence[Operand]) -> None:
        """Return nothing, one operand, or a structure of several."""
        if len(results) < 2:
            self.line(f"ret {listed(results) or 'void'}")
            return
        whole = Operand(*returned([operand[:2] for operand in results]), "poison")
        for index, result in enumerate(results):
            whole = self.value(whole.type, 1, f"insertvalue {whole}, {result}, {index}")
        self.line(f"ret {whole}")

    def intrinsic(self, name: str, first: Operand, *others: Operand) -> Operand:
        """Call an intrinsic that is overloaded on its first operand's type, and returns that."""
        full_name = f"llvm.{name}.{mangle(first.type, first.lanes)}"
        return self.call(full_name, first.type, first.lanes, first, *others)

    # Arithmetic. A plain integer stands for a constant like the other operand.

    def binary(self, opcode: str, left: Operand, right: Operand | int) -> Operand:
        other = left.like(right) if isinstance(right, int) else right
        return self.value(left.type, left.lanes, f"{opcode} {left}, {other.name}")

    def compare(self, predicate: str, left: Operand, right: Operand | int) -> Operand:
        other = left.like(right) if isinstance(right, int) else right
        opcode = "fcmp" if left.type.is_float else "icmp"
        return self.value(I1, left.lanes, f"{opcode} {predicate} {left}, {other.name}")

    def negate(self, real: Operand) -> Operand:
        return self.value(real.type, real.lanes, f"fneg {real}")

    def select(self, condition: Operand, taken: Operand, otherwise: Operand) -> Operand:
        return self.value(taken.type, taken.lanes, f"select {condition}, {taken}, {otherwise}")

    def cast(self, opcode: str, operand: Operand, type: Type, lanes: int = 0) -> Operand:
        lanes = lanes or operand.lanes
        if (type.name, lanes) == (operand.type.name, operand.lanes):
            return operand
        return self.value(type, lanes, f"{opcode} {operand} to {spell(type, lanes)}")

    def resize(self, operand: Operand, type: Type, signed: bool = False) -> Operand:
        opcode = "trunc" if type.bits < operand.type.bits else "sext" if signed else "zext"
        return self.cast(opcode, operand, type)

    def as_integer(self, operand: Operand) -> Operand:
        return self.cast("bitcast", operand, INTEGERS[operand.type.bits])

    # Vectors

    def splat(self, scalar: Operand, lanes: int) -> Operand:
        if lanes == 1:
            return scalar
        if scalar.bits is not None:
            return constant(scalar.type, scalar.bits, lanes)
        empty = f"{spell(scalar.type, lanes)} poison"
        first = self.value(scalar.type, lanes, f"insertelement {empty}, {scalar}, i32 0")
        return self.value(
            scalar.type, lanes, f"shufflevector {first}, {empty}, <{lanes} x i32> zeroinitializer"
        )

    def shuffle(
        self, indices: Iterable[int], first: Operand, second: Operand | None = None
    ) -> Operand:
        chosen = list(indices)
        if chosen == list(range(first.lanes)):
            return first
        order = table(I32, chosen)
        return self.value(
            first.type, order.lanes, f"shufflevector {first}, {second or first.like(0)}, {order}"
        )

    def pack(self, scalars: Sequence[Operand]) -> Operand:
        if len(scalars) == 1:
            return scalars[0]
        packed = Operand(scalars[0].type, len(scalars), "poison")
        for index, scalar in enumerate(scalars):
            text = f"insertelement {packed}, {scalar}, i32 {index}"
            packed = self.value(packed.type, packed.lanes, text)
        return packed

    def concatenate(self, parts: Sequence[Operand]) -> Operand:
        """Join vectors of one length. Zeros fill the result up to a power of two of them."""
        while len(parts) > 1:
            order = range(2 * parts[0].lanes)
            parts = [self.shuffle(order, *parts[i : i + 2]) for i in range(0, len(parts), 2)]
        return parts[0]

    def split(self, vector: Operand, lanes: int) -> list[Operand]:
        return [self.shuffle(range(at, at + lanes), vector) for at in range(0, vector.lanes, lanes)]

    def extract(self, vector: Operand, index: Operand | int) -> Operand:
        position = constant(I32, index) if isinstance(index, int) else index
        return self.value(vector.type, 1, f"extractelement {vector}, {position}")

    # Memory

    def slot(self, type: Type, lanes: int = 1, align: int = 0) -> Operand:
        """Stack memory for the whole call, kept in registers unless its address escapes."""
        name = "%" + self.fresh("slot")
        alignment = align or min(64, type.size * (lanes & -lanes))
        place = f"align {alignment}, addrspace({self._stack})"
        self._slots.append(f"{name} = alloca {spell(type, lanes)}, {place}")
        return Operand(POINTERS[self._stack], 1, name)

    def buffer(self, size: int, align: int) -> Operand:
        return self.slot(Type(f"[{size} x i8]", 8 * size), align=align)

    def pointer(self, address: Operand) -> Operand:
        return self.cast("inttoptr", address, POINTER)

    def integer(self, pointer: Operand) -> Operand:
        return self.cast("ptrtoint", pointer, I64)

    def offset(self, pointer: Operand, amount: Operand | int) -> Operand:
        step = constant(I64, amount) if isinstance(amount, int) else amount
        if step.bits == 0 and step.lanes == 1:
            return pointer
        lanes = max(pointer.lanes, step.lanes)
        return self.value(pointer.type, lanes, f"getelementptr i8, {pointer}, {step}")

    def load(self, pointer: Operand, type: Type, lanes: int = 1, suffix: str = "") -> Operand:
        return self.value(
            type, lanes, f"load {spell(type, lanes)}, {pointer}, align {type.size}{suffix}"
        )

    def store(self, pointer: Operand, operand: Operand) -> None:
        self._lines.append(self.store_text(pointer, operand))

    @staticmethod
    def store_text(pointer: Operand, operand: Operand) -> str:
        return f"store {operand}, {pointer}, align {operand.type.size}"

    def spill(self, operand: Operand) -> Operand:
        """A new slot that holds the operand."""
        slot = self.slot(operand.type, operand.lanes)
        self.store(slot, operand)
        return slot


def listed(operands: Iterable[Operand]) -> str:
    return ", ".join(map(str, operands))
