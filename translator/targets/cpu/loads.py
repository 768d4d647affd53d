"""Loads for a whole warp. A lane that is not running never faults."""

from collections.abc import Sequence

from runtime.kernel_record import LANES
from translator.ir import I32, Instruction, Order, Space, Type
from translator.targets.cpu.addresses import Address
from translator.targets.cpu.context import Context
from translator.targets.cpu.lanes import Lanes, whole
from translator.targets.cpu.runs import Run, find_runs
from translator.targets.writer import INVARIANT, POINTER, Operand, constant, mangle


def emit_load(context: Context, load: Instruction) -> list[Lanes]:
    address, shape = Address.of(context, load), context.shape(load)
    reader = _Reader(load.attr.element or load.type, load.attr.length)
    # x86 keeps loads in order already, and does not tear aligned ones.
    with context.in_order(load.attr.order is not Order.PLAIN):
        if shape.is_varying:
            return list(map(whole, reader.vectors(address)))
        firsts = range(0, LANES, shape.group)
        loaded = (reader.point(address, Run(at, 0, (0,) * shape.group, 1)) for at in firsts)
        return [Lanes(shape, parts) for parts in zip(*loaded, strict=True)]


class _Reader:
    """Each lane loads `count` values of one type."""

    def __init__(self, type: Type, count: int) -> None:
        self.type, self.count = type, count

    def vectors(self, address: Address) -> list[Operand]:
        context = address.context
        if runs := self._runs(address):
            return context.choose(
                address.exact(),
                lambda: self._dense(address, runs),
                lambda: address.rarely(("load", self.type, self.count), [], self._gather),
            )
        if two := address.either_of_two():
            is_set, *pointers = two
            pairs = zip(*(self._scalars(address, pointer) for pointer in pointers), strict=True)
            out = context.out
            return [out.select(is_set, *(out.splat(each, LANES) for each in p)) for p in pairs]
        if guess := address.guess_dense(self.type.size * self.count):
            dense, conditions = guess
            return context.choose(
                conditions, lambda: self.vectors(dense), lambda: self._gather(address), likely=False
            )
        if address.has_slack and self.count == 1:  # Faster than a gather, and needs no mask.
            lanes = (Run(lane, 0, (0,), 1) for lane in range(LANES))
            return [context.out.pack([self.point(address, run)[0] for run in lanes])]
        return self._gather(address)

    def _runs(self, address: Address) -> Sequence[Run] | None:
        return find_runs(address.shape, self.type.size, self.count, address.has_slack)

    def point(self, address: Address, run: Run) -> list[Operand]:
        fixed = address.space is Space.PARAM and address.shape.is_uniform
        return self._scalars(address, address.readable(run), INVARIANT if fixed else "")

    def _scalars(self, address: Address, pointer: Operand, suffix: str = "") -> list[Operand]:
        out = address.context.out
        loaded = out.load(pointer, self.type, self.count, suffix)
        return [out.extract(loaded, i) for i in range(self.count)] if self.count > 1 else [loaded]

    def _dense(self, address: Address, runs: Sequence[Run]) -> list[Operand]:
        pieces = zip(*(self._run(address, run) for run in runs), strict=True)
        return [address.context.out.concatenate(piece) for piece in pieces]

    def _run(self, address: Address, run: Run) -> list[Operand]:
        out, type = address.context.out, self.type
        if run.is_point:
            return [out.splat(scalar, len(run.elements)) for scalar in self.point(address, run)]
        if address.has_slack:
            loaded = out.load(address.readable(run), type, run.length)
        else:
            address.prefetch(run, type.size, writing=False)
            pieces = address.pieces(run, type.size, self.count)
            zeros = constant(type, 0, run.length // len(pieces))
            name = f"llvm.masked.load.{mangle(type, zeros.lanes)}.p0"
            loaded = out.concatenate(
                [
                    out.call(name, type, zeros.lanes, *each, zeros, align=type.size)
                    for each in pieces
                ]
            )
        return [out.shuffle((e + i for e in run.elements), loaded) for i in range(self.count)]

    def _gather(self, address: Address) -> list[Operand]:
        context, out, type = address.context, address.context.out, self.type
        if self.count > 1:  # A lane's vector must not be torn.
            return context.for_each_lane(
                [address.vector()],
                [type] * self.count,
                lambda _, where: self._scalars(address, address.pointer(where)),
            )
        if type.size >= 4:
            return [_gather(context, type, address.scattered())]
        # Nothing gathers bytes. The word around one is on the same page.
        bytes_at = out.integer(address.scattered())
        words = _gather(context, I32, out.pointer(out.binary("and", bytes_at, -4)))
        shift = out.binary("shl", out.binary("and", out.resize(bytes_at, I32), 3), 3)
        return [out.resize(out.binary("lshr", words, shift), type)]


def _gather(context: Context, type: Type, pointers: Operand) -> Operand:
    name = f"llvm.masked.gather.{mangle(type, LANES)}.{mangle(POINTER, LANES)}"
    operands = pointers, context.predicate(), constant(type, 0, LANES)
    return context.out.call(name, type, LANES, *operands, align=type.size)
