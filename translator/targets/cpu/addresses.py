"""The address of a memory access, as pointers to its runs or to each of its lanes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from runtime.backends.cpu.warp import SHARED_SLACK
from runtime.kernel_record import LANES
from translator.analysis.shapes import Shape
from translator.ir import I1, I32, I64, VOID, Instruction, Op, Space, Type, Value
from translator.targets.cpu import lanes
from translator.targets.cpu.context import Context, constant_of, defined_by
from translator.targets.cpu.lanes import Lanes
from translator.targets.cpu.runs import Run
from translator.targets.writer import Operand, constant

_GUESSED_RUN = 16
_CACHE_LINE = 64

Results = Sequence[Operand] | None


class Indexed(NamedTuple):
    """A varying address as `base + scale * index`, where the base is the same in all lanes."""

    base: Operand
    indices: Operand
    signed: bool
    scale: int
    source: Value | None = None
    """Of the indices."""


@dataclass
class Address:
    """In a window (shared, local or parameters) an address is a signed 32-bit offset."""

    context: Context
    space: Space
    lanes: Lanes
    displacement: int = 0
    source: Value | None = None

    @classmethod
    def of(cls, context: Context, access: Instruction) -> Address:
        space, value, displacement = access.attr.space, access.args[0], 0
        while (
            space.address_type is I32
            and (sum := defined_by(value, Op.ADD))
            and (step := constant_of(sum.args[1])) is not None
            and abs(step) < 1 << 24
        ):  # LLVM cannot take a constant out through the widening.
            value, displacement = sum.args[0], displacement + step
        return cls(context, space, context.lanes(value), displacement, value)

    @property
    def shape(self) -> Shape:
        return self.lanes.shape

    @property
    def in_window(self) -> bool:
        return self.space.address_type is I32

    @property
    def has_slack(self) -> bool:
        """Whether, if one lane's address is valid, all that share its base are readable."""
        return (
            self.space in (Space.SHARED, Space.LOCAL)
            and not self.shape.is_varying
            and max(self.shape.offsets) - min(self.shape.offsets) < SHARED_SLACK // 2
        )

    def _origin(self) -> Operand:
        context = self.context
        if self.space is Space.LOCAL:
            origin = context.of_warp("local")
        else:
            origin = context.of_block(
                "shared" if self.space is Space.SHARED else "launch.parameters"
            )
        return context.out.offset(context.out.pointer(origin), self.displacement)

    def pointer(self, address: Operand) -> Operand:
        """For a scalar or a vector of addresses."""
        out = self.context.out
        return out.offset(self._origin(), address) if self.in_window else out.pointer(address)

    # Lanes in runs

    def exact(self) -> list[Operand]:
        """Conditions under which the lanes are where the shape says."""
        return lanes.unwrapped(self.context.out, self.lanes)

    def of_run(self, run: Run) -> Operand:
        base = self.pointer(self.lanes.parts[run.first_lane // self.shape.group])
        return self.context.out.offset(base, self.shape.offsets[run.first_lane] + run.start)

    def readable(self, run: Run) -> Operand:
        """For reading without a mask: the run's address, or a harmless one if nobody wants it."""
        context, out = self.context, self.context.out
        sharing = self.shape.group if self.has_slack else len(run.elements)
        if sharing == LANES:
            return self.of_run(run)
        neighbours = (1 << sharing) - 1 << run.first_lane - run.first_lane % sharing
        wanted = out.compare("ne", out.binary("and", context.mask, neighbours), 0)
        return out.select(wanted, self.of_run(run), out.pointer(context.of_block("shared")))

    def pieces(self, run: Run, size: int, count: int) -> list[tuple[Operand, Operand]]:
        """The run's range in equal vectors: each one's pointer, and the elements wanted of it."""
        context, out = self.context, self.context.out
        if run.length == len(run.elements) or list(run.elements) != sorted(run.elements):
            owners = [LANES] * run.length
            for lane, element in enumerate(run.elements, run.first_lane):
                owners[element : element + count] = [lane] * count
            return [(self.of_run(run), out.shuffle(owners, context.predicate()))]
        # Asked to spread a mask out, LLVM would move its bits one by one.
        width, found = min(run.length & -run.length, 64), []
        for first in range(0, run.length, width):
            earlier = run.first_lane + sum(element < first for element in run.elements)
            places = sum(1 << e - first for e in run.elements if first <= e < first + width)
            bits = out.resize(out.binary("lshr", context.mask, earlier % LANES), I64)
            spread = out.call("llvm.x86.bmi.pdep.64", I64, 1, bits, bits.like(places))
            word = out.resize(out.binary("mul", spread, (1 << count) - 1), Type(f"i{width}", width))
            pointer = out.offset(self.of_run(run), first * size)
            found.append((pointer, out.cast("bitcast", word, I1, width)))
        return found

    def prefetch(self, run: Run, size: int, writing: bool) -> None:
        """Ask now for what later warps will need. Barriers and short blocks defeat the hardware."""
        distance = self.context.plan.provenance.streams.get(self.source)
        if self.in_window or distance is None:
            return
        out = self.context.out
        for ahead in range(0, run.length * size, _CACHE_LINE):
            target = out.offset(self.of_run(run), distance + ahead)
            hints = constant(I32, writing), constant(I32, 3), constant(I32, 1)
            out.call("llvm.prefetch.p0", VOID, 1, target, *hints)

    # Lanes anywhere

    def vector(self) -> Operand:
        context = self.context
        return context.vector(self.source) if self.source else lanes.vector(context.out, self.lanes)

    def scattered(self) -> Operand:
        """A vector of pointers, in the form that x86 gathers with."""
        out, (base, index, signed, scale, _) = self.context.out, self._indexed()
        step = out.binary("mul", out.resize(index, I64, signed), scale)
        return out.offset(self._origin() if self.in_window else out.pointer(base), step)

    def _indexed(self) -> Indexed:
        context, value = self.context, self.source
        base = constant(self.lanes.type, 0)
        if self.in_window or value is None:
            return Indexed(base, self.vector(), True, 1)
        while sum := defined_by(value, Op.ADD):
            shared = [term for term in sum.args if context.shape(term).is_uniform]
            if not shared:
                break
            base = context.out.binary("add", base, context.scalar(shared[0]))
            value = sum.args[sum.args[0] is shared[0]]
        scale, signed = 1, True
        if product := defined_by(value, Op.MUL, Op.SHL):
            factor = constant_of(product.args[1])
            if factor is not None and 0 < factor <= (1024 if product.op is Op.MUL else 10):
                value, scale = product.args[0], factor if product.op is Op.MUL else 1 << factor
        if (widening := defined_by(value, Op.SEXT, Op.ZEXT)) and widening.args[0].type is I32:
            value, signed = widening.args[0], widening.op is Op.SEXT
        return Indexed(base, context.vector(value), signed, scale, value)

    def either_of_two(self) -> tuple[Operand, Operand, Operand] | None:
        """Where one bit chooses the address: the lanes that have it set, and both pointers.

        The double-precision sine and cosine pick their coefficients so.
        """
        context, out = self.context, self.context.out
        base, index, _, scale, source = self._indexed()
        choice = source and defined_by(source, Op.AND)
        bit = (choice and constant_of(choice.args[1])) or 0
        if bit <= 0 or bit.bit_count() > 1:
            return None
        is_set, harmless = out.compare("ne", index, 0), out.pointer(context.of_block("shared"))
        with_bit, pointer = context.bits(is_set), out.pointer(base)
        return (
            is_set,
            out.select(out.compare("ne", with_bit, 0), out.offset(pointer, bit * scale), harmless),
            out.select(out.compare("ne", with_bit, context.mask), pointer, harmless),
        )

    def guess_dense(self, stride: int) -> tuple[Address, list[Operand]] | None:
        """An address with neighbours side by side, and the conditions under which it is this one.

        Indexes that were clamped, wrapped or flipped have no shape, yet are mostly in a row.
        """
        context, out = self.context, self.context.out
        if not self.shape.is_varying or self.source in context.plan.provenance.from_data:
            return None
        base, index, signed, scale, _ = self._indexed()
        if stride % scale:
            return None
        step, held = stride // scale, out.spill(index)
        starts, bases, conditions = [], [], []
        for first in range(0, LANES, _GUESSED_RUN):
            rest = out.binary("or", out.binary("lshr", context.mask, first), 1 << _GUESSED_RUN - 1)
            lane = context.first_lane(rest)
            position = out.binary("mul", out.binary("add", lane, first), index.type.size)
            sample = out.load(out.offset(held, position), index.type)
            back = out.binary("mul", lane, step)
            starts.append(out.binary("sub", sample, out.resize(back, index.type)))
            wide = (out.resize(sample, base.type, signed), out.resize(back, base.type))
            bases.append(
                out.binary("add", base, out.binary("mul", out.binary("sub", *wide), scale))
            )
            if index.type is not base.type:
                top = (1 << 32 - signed) - _GUESSED_RUN * step
                conditions.append(out.compare("slt" if signed else "ult", sample, top))

        def row(distance: int) -> Shape:
            return Shape(
                _GUESSED_RUN, tuple(lane % _GUESSED_RUN * distance for lane in range(LANES))
            )

        expected = lanes.vector(out, Lanes(row(step), tuple(starts)))
        conditions.append(out.compare("eq", context.bits(out.compare("ne", index, expected)), 0))
        return replace(self, lanes=Lanes(row(stride), tuple(bases))), conditions

    def rarely(
        self, key: object, operands: Sequence[Operand], body: Callable[..., Results]
    ) -> list[Operand]:
        """Call `body(address, *operands)` out of line. Windows have no need of it."""
        parts = self.lanes.parts

        def inner(context: Context, *own: Operand) -> Results:
            moved = Lanes(self.shape, own[: len(parts)])
            return body(Address(context, self.space, moved), *own[len(parts) :])

        layout = self.shape._replace(known=0, low=())
        return self.context.outlined((key, self.space, layout), [*parts, *operands], inner)
