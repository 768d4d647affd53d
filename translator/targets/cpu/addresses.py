"""The address of a memory access, as pointers to its runs or to each of its lanes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from mmap import PAGESIZE
from typing import NamedTuple

from runtime.backends.cpu.grid import HALF_WARP
from runtime.backends.cpu.warp import SHARED_SLACK
from translator.analysis.shapes import Shape
from translator.ir import I32, I64, VOID, Op, Space, Value
from translator.targets.cpu import lanes
from translator.targets.cpu.context import Context, constant_of, defined_by
from translator.targets.cpu.lanes import Lanes
from translator.targets.cpu.neighbours import Touch
from translator.targets.cpu.outlining import Body, call_rare, call_shared
from translator.targets.cpu.prefetching import NOTHING_AHEAD, Ahead
from translator.targets.cpu.runs import Run, find_runs, row
from translator.targets.writer import Operand, constant

CACHE_LINE = 64
_FEW_RUNS = 2


class Indexed(NamedTuple):
    """A varying address as `sum(bases) + scale * index`, where all lanes share the bases."""

    bases: list[Value]
    index: Value  # type: ignore[assignment]
    signed: bool
    scale: int

    @classmethod
    def of(cls, context: Context, value: Value) -> Indexed:
        bases: list[Value] = []
        if value.type is I32:
            return cls(bases, value, True, 1)
        while sum := defined_by(value, Op.ADD):
            shared = [term for term in sum.args if context.shape(term).is_uniform]
            if not shared:
                break
            bases.append(shared[0])
            value = sum.args[sum.args[0] is shared[0]]
        scale, signed = 1, True
        if product := defined_by(value, Op.MUL, Op.SHL):
            factor = constant_of(product.args[1])
            if factor is not None and 0 < factor <= (1024 if product.op is Op.MUL else 10):
                value, scale = product.args[0], factor if product.op is Op.MUL else 1 << factor
        if (widening := defined_by(value, Op.SEXT, Op.ZEXT)) and widening.args[0].type is I32:
            value, signed = widening.args[0], widening.op is Op.SEXT
        return cls(bases, value, signed, scale)


@dataclass
class Address:
    """In a window (shared, local or parameters) an address is a signed 32-bit offset."""

    context: Context
    space: Space
    lanes: Lanes
    displacement: Operand
    """Kept apart, since LLVM cannot take a constant out through a widening."""
    source: Value | None = None
    ahead: Ahead = NOTHING_AHEAD
    likely: Shape | None = None
    """Stands in for a source, where there is none."""

    @classmethod
    def of(cls, context: Context, touch: Touch, *following: Touch) -> Address:
        space, planned = touch.access.attr.space, context.plan.prefetches
        ahead = max(planned.get(each.access, NOTHING_AHEAD) for each in (touch, *following))
        displacement = constant(I32, touch.start)
        return cls(context, space, context.lanes(touch.base), displacement, touch.base, ahead)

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

    def pointer(self, address: Operand) -> Operand:
        """For a scalar or a vector of addresses."""
        context, out = self.context, self.context.out
        if not self.in_window:
            return out.offset(out.pointer(address), self.displacement)

        def start() -> Operand:
            if self.space is Space.LOCAL:
                return out.pointer(context.of_warp("local"))
            path = "shared" if self.space is Space.SHARED else "launch.parameters"
            return out.pointer(context.of_block(path))

        return out.offset(out.offset(context.once(self.space, start), address), self.displacement)

    # Lanes in runs

    def runs(self, size: int, count: int) -> Sequence[Run] | None:
        return find_runs(self.shape, self.context.out.width, size, count)

    def likely_shape(self, size: int, count: int) -> Shape | None:
        """Its own, or one worth a test, for lanes that each touch `count` values of that size."""
        plan = self.context.plan
        if not self.shape.is_varying:
            return self.shape
        if self.source is None or self.source in plan.provenance.from_data:
            return self.likely
        _, index, _, scale = Indexed.of(self.context, self.source)
        step = plan.provenance.slopes.get(index)
        if step is None:  # A stride that is known only at run time is often the least possible.
            step = -(-size * count // scale)
        length = plan.layout.likely_run
        shape = row(
            min(length, HALF_WARP) if index in plan.provenance.folded else length, step * scale
        )
        return shape if find_runs(shape, plan.layout.width, size, count) else None

    def exact(self) -> list[Operand]:
        """Conditions under which the lanes are where the shape says."""
        return lanes.unwrapped(self.context.out, self.lanes)

    def of_run(self, run: Run) -> Operand:
        part = self.lanes.parts[run.first_lane // self.shape.group]
        base = self.context.once((self.space, part, self.displacement), lambda: self.pointer(part))
        return self.context.out.offset(base, self.shape.offsets[run.first_lane] + run.start)

    def within_page(self, run: Run) -> Operand:
        out = self.context.out
        start = out.binary("and", out.integer(self.of_run(run)), PAGESIZE - 1)
        return out.compare("sle", start, PAGESIZE - run.length * run.grain)

    def readable(self, run: Run) -> Operand:
        """For reading without a mask: the run's address, or a harmless one if nobody wants it."""
        context, out = self.context, self.context.out
        sharing = self.shape.group if self.has_slack else len(run.elements)
        if sharing >= out.width:
            return self.of_run(run)
        neighbours = (1 << sharing) - 1 << run.first_lane - run.first_lane % sharing
        wanted = out.compare("ne", out.binary("and", context.mask, neighbours), 0)
        return out.select(wanted, self.of_run(run), out.pointer(context.of_block("shared")))

    def prefetch(self, run: Run, writing: bool) -> None:
        if self.ahead.distance:
            self._prefetch(run, constant(I64, self.ahead.distance), writing)

    def prefetch_along(self, size: int, count: int) -> None:
        """Ask for where a loop will be a few rounds on, if it keeps its last step."""
        context, out = self.context, self.context.out
        shape = self.likely_shape(size, count) if self.ahead.rounds else None
        runs = shape and find_runs(shape, out.width, size, count)
        if not shape or not runs or not self.source:
            return
        place = self
        if self.shape.is_varying:
            base, index, signed, scale = self.indexed()
            samples = (
                out.resize(out.extract(index, at), I64, signed) for at in shape.firsts(out.width)
            )
            bases = (out.binary("add", base, out.binary("mul", each, scale)) for each in samples)
            place = replace(self, lanes=Lanes(shape, tuple(bases)))

        def distance() -> Operand:
            last, here = out.slot(I64), place.lanes.parts[0]
            step = out.binary("sub", here, out.value(I64, 1, f"freeze {out.load(last, I64)}"))
            out.store(last, here)
            return out.binary("mul", step, self.ahead.rounds)

        for run in runs:
            place._prefetch(run, context.once(("step", self.source), distance), writing=False)

    def _prefetch(self, run: Run, distance: Operand, writing: bool) -> None:
        out = self.context.out
        target = out.offset(self.of_run(run), distance)
        hints = (
            constant(I32, writing),
            constant(I32, 2 if self.ahead.is_far else 3),
            constant(I32, 1),
        )
        for line in range(0, run.length * run.grain, CACHE_LINE):
            out.call("llvm.prefetch.p0", VOID, 1, out.offset(target, line), *hints)

    # Lanes anywhere

    def vector(self) -> Operand:
        context = self.context
        return context.vector(self.source) if self.source else lanes.vector(context.out, self.lanes)

    def indexed(self) -> tuple[Operand, Operand, bool, int]:
        """As `base + scale * index`: the base, the indices, whether those are signed, the scale."""
        context, base = self.context, constant(self.lanes.type, 0)
        if self.source is None:
            return base, self.vector(), True, 1
        bases, index, signed, scale = Indexed.of(context, self.source)
        for term in bases:
            base = context.out.binary("add", base, context.scalar(term))
        return base, context.vector(index), signed, scale

    def rarely(self, key: object, operands: Sequence[Operand], body: Body) -> list[Operand]:
        """Call `body(address, *operands)` out of line. `key` stands for the body."""
        return self._call(call_rare, key, operands, body)

    def compactly(
        self, key: object, operands: Sequence[Operand], size: int, count: int, body: Body
    ) -> list[Operand]:
        """As `rarely` if the kernel is long and the access takes much code; else in place."""
        runs = self.context.is_long and self.runs(size, count)
        if not self.context.is_long or (runs and len(runs) <= _FEW_RUNS):
            return list(body(self, *operands) or ())
        likely = replace(self, likely=self.likely_shape(size, count))
        return likely._call(
            call_shared,
            (key, likely.likely if self.shape.is_varying else None, self.ahead.distance),
            operands,
            body,
        )

    def _call(
        self,
        call: Callable[..., list[Operand]],
        key: object,
        operands: Sequence[Operand],
        body: Body,
    ) -> list[Operand]:
        stored = self.lanes.stored

        def inner(
            context: Context, displacement: Operand, *own: Operand
        ) -> Sequence[Operand] | None:
            moved = Lanes.restored(self.shape, own[: len(stored)], context.out.width)
            address = replace(
                self, context=context, lanes=moved, displacement=displacement, source=None
            )
            return body(address, *own[len(stored) :])

        key = key, self.space, self.shape._replace(known=0, low=())
        return call(self.context, key, [self.displacement, *stored, *operands], inner)
