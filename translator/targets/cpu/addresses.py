"""Where the lanes of a memory access fall: in a few dense runs, or anywhere."""

from functools import cache
from typing import NamedTuple

from runtime.backends.cpu.warp import LANES, SHARED_SLACK
from translator.ir import I32, I64, Instruction, Op, Space
from translator.targets.cpu import lanes
from translator.targets.cpu.context import Context, constant_of, defined_by
from translator.targets.cpu.shapes import Shape, Table
from translator.targets.writer import Operand

_SHORTEST_RUN = 4
_SPARSEST = 4
"""A run may span this many times the elements that it needs."""


class Run(NamedTuple):
    """Neighbouring lanes whose elements lie within one short range of memory."""

    first_lane: int
    start: int
    """Where the range starts, in bytes from the first lane's address."""
    elements: Table
    """For each lane, the index of its first element in the range."""
    length: int
    """Of the range, in elements."""

    @property
    def is_point(self) -> bool:
        return len(set(self.elements)) == 1


@cache
def find_runs(shape: Shape, size: int, count: int, overlap: bool) -> tuple[Run, ...] | None:
    """Each lane touches `count` elements of `size` bytes. With `overlap`, lanes may share some."""
    group = shape.group
    while group >= _SHORTEST_RUN:
        offsets = shape.offsets_within(group)
        runs = [_run(at, offsets[at : at + group], size, count) for at in range(0, LANES, group)]
        if all(offset % (size * count) == 0 for offset in offsets) and all(
            run.is_point
            or (
                run.length <= _SPARSEST * count * len(set(run.elements))
                and (overlap or len(set(run.elements)) == group)
            )
            for run in runs
        ):
            return tuple(runs)
        group //= 2
    return None


def _run(first_lane: int, offsets: Table, size: int, count: int) -> Run:
    start = min(offsets)
    elements = tuple((offset - start) // size for offset in offsets)
    needed = max(elements) + count
    whole_registers = -(-needed // 16) * 16
    return Run(first_lane, start, elements, min(whole_registers, 1 << (needed - 1).bit_length()))


class Address:
    """An access's address. In a window (shared, local, parameters) it is a signed 32-bit offset."""

    def __init__(self, context: Context, access: Instruction) -> None:
        self.context = context
        self.space: Space = access.attr.space
        self.in_window = self.space.address_type is I32
        self.value, self.displacement = access.args[0], 0
        while (
            self.in_window
            and (sum := defined_by(self.value, Op.ADD))
            and (step := constant_of(sum.args[1])) is not None
            and abs(step) < 1 << 24
        ):  # LLVM cannot take a constant out through the widening.
            self.value, self.displacement = sum.args[0], self.displacement + step
        self.shape = context.shape(self.value)

    @property
    def has_slack(self) -> bool:
        """Whether, if one lane's address is valid, all that share its base are readable."""
        return self.space in (Space.SHARED, Space.LOCAL) and (
            max(self.shape.offsets) - min(self.shape.offsets) < SHARED_SLACK // 2
        )

    def origin(self) -> Operand:
        context = self.context
        if self.space is Space.LOCAL:
            return context.out.pointer(context.of_warp("local"))
        name = "shared" if self.space is Space.SHARED else "launch.parameters"
        return context.out.pointer(context.of_block(name))

    def pointer(self, address: Operand) -> Operand:
        """For a scalar or a vector of addresses."""
        out = self.context.out
        if self.in_window:
            moved = out.offset(self.origin(), out.resize(address, I64, signed=True))
            return out.offset(moved, self.displacement) if self.displacement else moved
        return out.pointer(address)

    def of_run(self, run: Run) -> Operand:
        context, lane = self.context, run.first_lane
        base = context.lanes(self.value).parts[lane // self.shape.group]
        return context.out.offset(self.pointer(base), self.shape.offsets[lane] + run.start)

    def scattered(self) -> Operand:
        """A vector of pointers, as one base and many indexes where the address is such a sum."""
        context = self.context
        if self.in_window:
            origin = context.out.offset(self.origin(), self.displacement)
            return context.out.offset(origin, context.vector(self.value))
        if (sum := defined_by(self.value, Op.ADD)) is not None:
            for base, index in (sum.args, sum.args[::-1]):
                if context.shape(base).is_uniform:
                    origin = context.out.pointer(context.scalar(base))
                    return context.out.offset(origin, context.vector(index))
        return self.pointer(context.vector(self.value))

    def exact(self) -> list[Operand]:
        """Conditions under which the runs are where the shape says."""
        return lanes.unwrapped(self.context.out, self.context.lanes(self.value))

    def any_running(self, first_lane: int, count: int) -> Operand:
        out, run_mask = self.context.out, (1 << count) - 1 << first_lane
        return out.compare("ne", out.binary("and", self.context.mask, run_mask), 0)

    def readable(self, run: Run, sharing: int) -> Operand:
        """The run's address, or a harmless one if none of the `sharing` lanes around it runs."""
        pointer = self.of_run(run)
        if sharing == LANES:
            return pointer
        wanted = self.any_running(run.first_lane - run.first_lane % sharing, sharing)
        out = self.context.out
        return out.select(wanted, pointer, out.pointer(self.context.of_block("shared")))

    def element_mask(self, run: Run, count: int) -> Operand:
        """Which elements of the range the running lanes touch."""
        owners = [LANES] * run.length
        for lane, element in enumerate(run.elements, run.first_lane):
            owners[element : element + count] = [lane] * count
        return self.context.out.shuffle(owners, self.context.predicate())
