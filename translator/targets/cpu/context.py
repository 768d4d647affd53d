"""What the emitters of one function share: its values, its mask, and the executor's records."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar, cast

from runtime.backends.cpu.warp import Block, Warp
from translator.analysis.shapes import EXACT, SPAN
from translator.ir import I1, I32, I64, VOID, Constant, Instruction, Type, Value
from translator.ir.types import INTEGERS
from translator.targets.cpu import lanes
from translator.targets.cpu.lanes import Lanes, WarpWriter
from translator.targets.cpu.plan import FunctionPlan
from translator.targets.cpu.processor import Processor
from translator.targets.writer import (
    INVARIANT,
    POINTER,
    Operand,
    constant,
    listed,
    spell,
    table,
)

T = TypeVar("T")
FUNCTION_ATTRIBUTES = (
    "null_pointer_is_valid "  # A gather's base may be 0, with whole addresses as its offsets.
    'noinline nounwind "no-builtins" "disable-tail-calls"="true" '  # The search is quadratic.
    '"min-legal-vector-width"="512" "prefer-vector-width"="512"'
)
_RAMP = tuple(range(SPAN))
_LONG = 1000
"""Instructions."""


@cache
def field(record: Any, path: str, index: int = 0) -> tuple[int, Type]:
    """The offset and type of a field such as `launch.grid_size`, or of one of its elements."""
    offset = 0
    for name in path.split("."):
        offset += getattr(record, name).offset
        size, record = getattr(record, name).size, dict(record._fields_)[name]
    size //= getattr(record, "_length_", 1)
    return offset + index * size, INTEGERS.get(8 * size, VOID)


class Context:
    """The blocks of the generated code do not dominate each other as the IR's do, since any may be
    skipped. So a value goes from one to another through a slot, and LLVM rebuilds SSA form.
    """

    def __init__(self, out: WarpWriter, processor: Processor, plan: FunctionPlan) -> None:
        self.out = out
        self.processor = processor
        self.plan = plan
        self.shape = plan.uniformity.shape
        self.block = Operand(POINTER, 1, "%block")
        self.warp = Operand(POINTER, 1, "%warp")
        self.strand = out.slot(POINTER)
        self.mask = out.all_lanes
        self.loaded: dict[Value, list[Lanes]] = {}
        """The results of vector loads and calls, and of loads made with an earlier neighbour."""
        self.specials: dict[object, Operand] = {}
        """Those that the loop over the warps counts."""
        self.from_scalars: set[Value] = set()
        """Varying conditions that were computed without vectors."""
        self.is_long = out.hides_scratch = plan.length > _LONG
        """If so, an access that takes much code is a call."""
        self._remembered: dict[object, Any] = {}
        self._defined: dict[Value, tuple[Lanes, list[str]]] = {}
        self._slots: dict[Value, list[Operand]] = {}
        self._homes: dict[Value, Operand] = {}
        self._at_hand: dict[Value, Lanes] = {}
        self._vectors: dict[Value, Operand] = {}
        self._exports: list[str] = []

    def for_another_function(self) -> "Context":
        """A short one."""
        other = Context(WarpWriter(self.out.module, self.out.width), self.processor, self.plan)
        other.is_long = other.out.hides_scratch = False
        return other

    # Values

    def begin_block(self) -> None:
        self._at_hand, self._vectors, self._remembered, self._exports = {}, {}, {}, []

    def end_block(self) -> None:
        """Here go the stores of the values that later blocks turn out to need."""
        self.out.reserve(self._exports)

    def define(self, value: Value, result: Lanes) -> None:
        self._at_hand[value] = result
        self._defined[value] = result, self._exports

    def slots(self, value: Value) -> list[Operand]:
        if value not in self._slots:
            parts = lanes.storage(self.shape(value), value.type, self.out.width)
            self._slots[value] = [self.out.slot(*part) for part in parts]
            if value in self._defined:
                result, exports = self._defined[value]
                pairs = zip(self._slots[value], result.stored, strict=True)
                exports += [self.out.store_text(slot, part) for slot, part in pairs]
        return self._slots[value]

    def lanes(self, value: Value) -> Lanes:
        shape = self.shape(value)
        if shape.known == EXACT:
            return lanes.known(shape, value.type)
        if value not in self._at_hand:
            width = self.out.width
            pairs = zip(self.slots(value), lanes.storage(shape, value.type, width), strict=True)
            stored = [self.out.load(slot, *kind) for slot, kind in pairs]
            self._at_hand[value] = Lanes.restored(shape, stored, width)
        return self._at_hand[value]

    def vector(self, value: Value) -> Operand:
        if value not in self._vectors:
            self._vectors[value] = lanes.vector(self.out, self.lanes(value))
        return self._vectors[value]

    def first_active(self, value: Value) -> Operand:
        """Its value in the first running lane."""
        out, shape, lane = self.out, self.shape(value), self.first_lane()
        if shape.is_uniform:
            return self.scalar(value)
        if (
            shape.group == SPAN
            and not shape.wrap
            and shape.offsets[: out.width] == _RAMP[: out.width]
        ):
            return out.binary("add", self.lanes(value).parts[0], out.resize(lane, value.type))
        _, exports = self._defined.get(value, (None, self._exports))
        if not shape.is_varying or value.type is I1 or exports is self._exports:
            return out.extract(self.vector(value), lane)
        # A loop may ask for each lane in turn, so the vector goes to memory once, where it is made.
        if value not in self._homes:
            self._homes[value] = out.buffer(value.type.size * out.width, 64)
            exports.append(out.store_text(self._homes[value], self._defined[value][0].parts[0]))
        return out.load(
            out.offset(self._homes[value], out.binary("mul", lane, value.type.size)), value.type
        )

    def scalar(self, value: Value) -> Operand:
        """Of a uniform value."""
        return self.lanes(value).parts[0]

    def operand(self, value: Value) -> Operand:
        """A scalar if the value is uniform, else a vector."""
        return self.scalar(value) if self.shape(value).is_uniform else self.vector(value)

    def once(self, key: object, emit: Callable[[], T]) -> T:
        """What `emit` gives, unless this block has that at hand."""
        if key not in self._remembered:
            self._remembered[key] = emit()
        return cast(T, self._remembered[key])

    @contextmanager
    def aside(self) -> Iterator[None]:
        """For code that may not run: what it fetches is forgotten afterwards."""
        caches: list[dict[Any, Any]] = [self._at_hand, self._vectors, self._remembered]
        sizes = list(map(len, caches))
        yield
        for entries, size in zip(caches, sizes, strict=True):
            while len(entries) > size:
                entries.popitem()

    def choose(
        self,
        conditions: Sequence[Operand],
        usual: Callable[[], Sequence[Operand] | None],
        otherwise: Callable[[], Sequence[Operand] | None],
        likely: bool = True,
    ) -> list[Operand]:
        """Run `usual` if all conditions hold. Both give the same kinds of operand."""
        out = self.out
        if not conditions:
            return list(usual() or ())
        other, join = out.fresh("rare"), out.fresh("join")
        for condition in conditions:
            passed = out.fresh("usual")
            out.branch(condition, passed, other, likely)
            out.start(passed)
        arms = []
        for arm in (usual, otherwise):
            with self.aside():
                results = arm() or ()
            arms.append([(operand, out.label) for operand in results])
            out.jump(join)
            out.start(other if arm is usual else join)
        return [out.phi(*incoming) for incoming in zip(*arms, strict=True)]

    # Masks

    def predicate(self, mask: Operand | None = None) -> Operand:
        """A condition for each bit, of the running lanes' mask by default."""
        out, mask = self.out, mask or self.mask
        count = mask.type.bits
        if self.processor.avx512 or mask.bits is not None:
            return out.cast("bitcast", mask, I1, count)
        # Without mask registers, LLVM would move the bits one by one.
        words = (out.resize(out.binary("lshr", mask, first), I32) for first in range(0, count, 32))
        spread = out.concatenate([out.splat(word, min(count, 32)) for word in words])
        to_sign = table(I32, [31 - lane % 32 for lane in range(count)])
        return out.compare("slt", out.binary("shl", spread, to_sign), 0)

    def masking(
        self,
        grain: int,
        masked: Callable[[], Sequence[Operand] | None],
        by_lane: Callable[[], Sequence[Operand] | None],
    ) -> list[Operand]:
        """Run `masked`, which moves elements of `grain` bytes under the mask.

        Masks cost time, so a whole warp has code of its own. AVX2 has none for under 4 bytes.
        """
        mask = self.mask
        if mask == self.out.all_lanes or (self.is_long and self.processor.avx512):
            return list(masked() or ())

        def unmasked() -> Sequence[Operand] | None:
            self.mask = self.out.all_lanes
            results = masked()
            self.mask = mask
            return results

        is_whole = self.out.compare("eq", mask, -1)
        can_mask = grain >= 4 or self.processor.avx512
        return self.choose([is_whole], unmasked, masked if can_mask else by_lane, likely=False)

    def bits(self, predicate: Operand) -> Operand:
        """The running lanes in which a uniform or varying condition holds."""
        if predicate.lanes == 1:
            return self.out.select(predicate, self.mask, self.out.no_lanes)
        bits = self.out.cast("bitcast", predicate, self.out.mask_type, 1)
        return self.out.binary("and", bits, self.mask)

    def first_lane(self, mask: Operand | None = None) -> Operand:
        return self.out.resize(self.out.intrinsic("cttz", mask or self.mask, constant(I1, 1)), I32)

    def last_lane(self, mask: Operand) -> Operand:
        above = self.out.intrinsic("ctlz", mask, constant(I1, 1))
        return self.out.binary("xor", self.out.resize(above, I32), self.out.width - 1)

    def for_each_lane(
        self, operands: Sequence[Operand], results: Sequence[Type], body: Callable[..., Any]
    ) -> list[Operand]:
        """Loop over the running lanes. `body(lane, *scalars)` gives that lane's results."""
        out = self.out
        inputs = [out.spill(each) if each.lanes > 1 else each for each in operands]
        outputs = [out.spill(constant(type, 0, out.width)) for type in results]
        remaining, loop, done = out.spill(self.mask), out.fresh("lane"), out.fresh("done")
        out.jump(loop)
        out.start(loop)
        mask = out.load(remaining, out.mask_type)
        lane = self.first_lane(mask)

        def element(array: Operand, type: Type) -> Operand:
            return out.offset(array, out.binary("mul", out.resize(lane, I64), type.size))

        scalars = [
            out.load(element(held, each.type), each.type) if each.lanes > 1 else each
            for each, held in zip(operands, inputs, strict=True)
        ]
        with self.aside():
            for array, result in zip(outputs, body(lane, *scalars) or (), strict=False):
                out.store(element(array, result.type), result)
        rest = out.binary("and", mask, out.binary("sub", mask, 1))
        out.store(remaining, rest)
        out.branch(out.compare("ne", rest, 0), loop, done)
        out.start(done)
        return [out.load(*each, out.width) for each in zip(outputs, results, strict=True)]

    # The executor's records

    def of_block(self, path: str, index: int = 0, changes: bool = False) -> Operand:
        return self._read(self.block, *field(Block, path, index), changes)

    def of_warp(self, path: str, index: int = 0, changes: bool = False) -> Operand:
        return self._read(self.warp, *field(Warp, path, index), changes)

    def _read(self, record: Operand, offset: int, type: Type, changes: bool) -> Operand:
        def read() -> Operand:
            return self.out.load(
                self.out.offset(record, offset), type, 1, "" if changes else INVARIANT
            )

        return read() if changes else self.once((record, offset), read)

    def support(self, name: str, result: Type, *arguments: Operand) -> Operand:
        target = self.out.pointer(self.of_block(f"support.{name}"))
        text = f"call {spell(result)} {target.name}({listed([self.warp, *arguments])}) nounwind"
        return self.out.value(result, 1, text)

    def compiler_barrier(self) -> None:
        self.out.assembly(VOID, "", "~{memory}")

    @contextmanager
    def in_order(self, wanted: bool = True) -> Iterator[None]:
        """Keep LLVM from moving any access into, out of or across what is emitted inside."""
        if wanted:
            self.compiler_barrier()
        yield
        if wanted:
            self.compiler_barrier()


def constant_of(value: Value) -> int | None:
    return value.signed if type(value) is Constant else None


def defined_by(value: Value, *ops: object) -> Instruction | None:
    return value if type(value) is Instruction and value.op in ops else None
