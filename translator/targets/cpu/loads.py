"""Loads for a whole warp. A lane that is not running never faults."""

from collections.abc import Sequence
from functools import partial

from translator.ir import I32, Instruction, Order, Space, Type
from translator.ir.types import INTEGERS
from translator.targets.cpu.addresses import Address
from translator.targets.cpu.context import Context
from translator.targets.cpu.gathers import gather
from translator.targets.cpu.guesses import either_of_two, guess
from translator.targets.cpu.lanes import Lanes, whole
from translator.targets.cpu.neighbours import Neighbours, Touch
from translator.targets.cpu.run_masks import covering_masks
from translator.targets.cpu.runs import Run, find_runs
from translator.targets.writer import INVARIANT, Operand, constant, mangle, spell


def emit_load(context: Context, load: Instruction) -> list[Lanes]:
    group = context.plan.neighbours.get(load)
    if group and load is group.leader and go_together(context, group):
        _load_together(context, group)
    if load in context.loaded:
        return context.loaded[load]
    touch, shape = Touch.of(load), context.shape(load)
    ordered = load.attr.order is not Order.PLAIN
    address, reader = Address.of(context, touch), _Reader(touch.type, touch.count, ordered)
    # x86 keeps loads in order already, and does not tear aligned ones.
    with context.in_order(ordered):
        if shape.is_varying:
            return list(map(whole, reader.read(address)))
        points = (Run(at, 0, (0,) * shape.group) for at in shape.firsts(context.out.width))
        loaded = (reader.point(address, point) for point in points)
        return [Lanes(shape, parts) for parts in zip(*loaded, strict=True)]


def go_together(context: Context, group: Neighbours) -> bool:
    """Not if each access is as simple as can be alone."""
    first = group.touches[0]
    size = first.type.size
    shape = Address.of(context, first).likely_shape(size, group.size // size)
    runs = shape and find_runs(shape, context.out.width, size, first.count)
    is_level = context.shape(first.base).level_group > 1
    return not is_level and not (runs and all(run.is_dense or run.is_point for run in runs))


def _load_together(context: Context, group: Neighbours) -> None:
    out, first = context.out, group.touches[0]
    unit = INTEGERS[first.type.bits]
    if unit.size < I32.size and group.size % I32.size == 0:
        unit = I32  # Fewer shuffles, and programs mostly put the pieces together again.
    units = _Reader(unit, group.size // unit.size).read(Address.of(context, *group.touches))
    for touch in group.touches:
        context.loaded[touch.access] = []
        for start in range(touch.start, touch.end, touch.type.size):
            index, within = divmod(start - first.start, unit.size)
            bits = out.resize(
                out.binary("lshr", units[index], 8 * within), INTEGERS[touch.type.bits]
            )
            context.loaded[touch.access].append(whole(out.cast("bitcast", bits, touch.type)))


class _Reader:
    """Each lane loads `count` values of one type."""

    def __init__(self, type: Type, count: int, ordered: bool = False) -> None:
        self.type, self.count, self.ordered = type, count, ordered

    def read(self, address: Address) -> list[Operand]:
        address.prefetch_along(self.type.size, self.count)
        key = "load", self.type, self.count, self.ordered
        return address.compactly(key, [], self.type.size, self.count, self._vectors)

    def _vectors(self, address: Address) -> list[Operand]:
        context, out = address.context, address.context.out
        if runs := address.runs(self.type.size, self.count):
            return context.choose(
                address.exact(),
                lambda: self._in_runs(address, runs),
                lambda: address.rarely(("load", self.type, self.count), [], self._gather),
            )
        if two := either_of_two(address):
            is_set, *pointers = two
            pairs = zip(*(self._scalars(address, pointer) for pointer in pointers), strict=True)
            return [out.select(is_set, *(out.splat(each, out.width) for each in p)) for p in pairs]
        if likely := guess(address, self.type.size, self.count):
            dense, conditions = likely
            return context.choose(
                conditions,
                lambda: self._vectors(dense),
                lambda: self._gather(address),
                likely=False,
            )
        return self._gather(address)

    def point(self, address: Address, run: Run) -> list[Operand]:
        fixed = address.space is Space.PARAM and address.shape.is_uniform
        return self._scalars(address, address.readable(run), INVARIANT if fixed else "")

    def _scalars(self, address: Address, pointer: Operand, suffix: str = "") -> list[Operand]:
        out = address.context.out
        if self.ordered:  # LLVM would load a plain vector's elements one by one.
            kind = spell(self.type, self.count)
            text = f"load volatile {kind}, {pointer}, align {self.type.size}"
            loaded = out.value(self.type, self.count, text)
        else:
            loaded = out.load(pointer, self.type, self.count, suffix)
        return [out.extract(loaded, i) for i in range(self.count)] if self.count > 1 else [loaded]

    def _in_runs(self, address: Address, runs: Sequence[Run]) -> list[Operand]:
        if address.has_slack or all(run.is_point for run in runs):
            return self._dense(address, runs)
        context, masked = address.context, partial(self._dense, address, runs)
        by_lane = partial(self._gather, address)
        if context.processor.avx512 or context.mask == context.out.all_lanes:
            return context.masking(runs[0].grain, masked, by_lane)
        # AVX2's masks are slow, and a page that holds one lane's bytes can be read all through.
        return context.choose(
            [address.within_page(run) for run in runs],
            lambda: self._dense(address, runs, unmasked=True),
            masked if runs[0].grain >= I32.size else by_lane,
            likely=False,
        )

    def _dense(
        self, address: Address, runs: Sequence[Run], unmasked: bool = False
    ) -> list[Operand]:
        pieces = zip(*(self._run(address, run, unmasked) for run in runs), strict=True)
        return [address.context.out.concatenate(piece) for piece in pieces]

    def _run(self, address: Address, run: Run, unmasked: bool) -> list[Operand]:
        out, lanes = address.context.out, len(run.elements)
        if run.is_point:
            return [out.splat(scalar, lanes) for scalar in self.point(address, run)]
        grains = self.type.size // run.grain
        type = self.type if grains == 1 else INTEGERS[8 * run.grain]
        address.prefetch(run, writing=False)
        if address.has_slack or unmasked:
            loaded = out.load(address.readable(run), type, run.length)
        else:
            pieces: list[Operand] = []
            for mask in covering_masks(address.context, run):
                pointer = out.offset(address.of_run(run), len(pieces) * mask.lanes * run.grain)
                name, zeros = (
                    f"llvm.masked.load.{mangle(type, mask.lanes)}.p0",
                    constant(type, 0, mask.lanes),
                )
                pieces.append(out.call(name, type, mask.lanes, pointer, mask, zeros, align=1))
            loaded = out.concatenate(pieces)
        values = (
            out.shuffle((e + first + i for e in run.elements for i in range(grains)), loaded)
            for first in range(0, run.each, grains)
        )
        return [out.cast("bitcast", value, self.type, lanes) for value in values]

    def _gather(self, address: Address) -> list[Operand]:
        return gather(address, self.type, self.count)
