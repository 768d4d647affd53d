"""Stores for a whole warp, checked so that a kernel cannot damage the application."""

from collections.abc import Sequence
from functools import partial, reduce

from translator.ir import I32, I64, VOID, Instruction, Order, Value
from translator.targets.cpu.addresses import CACHE_LINE, Address
from translator.targets.cpu.context import Context
from translator.targets.cpu.guesses import guess
from translator.targets.cpu.lanes import in_lane
from translator.targets.cpu.loads import go_together
from translator.targets.cpu.neighbours import Touch
from translator.targets.cpu.outlining import call_rare
from translator.targets.cpu.run_masks import exact_masks
from translator.targets.cpu.runs import Run
from translator.targets.writer import Operand, Writer, constant, mangle


def allowed(context: Context, pointer: Operand, size: int) -> Operand:
    """Whether a pointer, or each of a vector, is aligned and where stores are known to be safe."""
    out, shift = context.out, size.bit_length() - 1
    start, length = (context.of_block(name, changes=True) for name in ("safe_start", "safe_bytes"))
    offset = out.binary("sub", out.integer(pointer), out.splat(start, pointer.lanes))
    rotated = out.intrinsic("fshr", offset, offset, offset.like(shift))  # Misaligned is huge.
    return out.compare("ult", rotated, out.splat(out.binary("lshr", length, shift), pointer.lanes))


def checked_pointer(
    address: Address, where: Operand, size: int, lane: Operand, line: Operand
) -> Operand:
    """One lane's pointer. The launch ends here if the lane may not write through it."""
    context, pointer = address.context, address.pointer(where)

    def ask(inner: Context, *operands: Operand) -> None:
        inner.support("check_store", VOID, *operands)

    if not address.in_window:
        question = pointer, constant(I64, size), lane, line
        context.choose(
            [allowed(context, pointer, size)],
            lambda: None,
            lambda: call_rare(context, "check", question, ask),
        )
    return pointer


def emit_store(context: Context, store: Instruction) -> None:
    out, group = context.out, context.plan.neighbours.get(store)
    touches = [Touch.of(store)]
    if group and go_together(context, group):
        if store is not group.leader:
            return
        touches = group.touches
    address, line = Address.of(context, *touches), constant(I32, store.line)
    values = [value for touch in touches for value in touch.access.args[1:]]
    with context.in_order(store.attr.order is not Order.PLAIN):
        if (length := min(address.shape.level_group, out.width)) > 1:
            for first in range(0, out.width, length):
                _store_point(address, range(first, first + length), touches[0].size, line, values)
        else:
            vectors = [out.cast("bitcast", context.vector(v), touches[0].type) for v in values]
            _store(address, touches[0].size, line, vectors, context.plan.streaming.get(store))


def _store_lane(out: Writer, pointer: Operand, scalars: Sequence[Operand]) -> None:
    """LLVM might tear a vector that is not volatile."""
    kind = "store volatile" if len(scalars) > 1 else "store"
    out.line(f"{kind} {out.pack(scalars)}, {pointer}, align {scalars[0].type.size}")


def _store_point(
    address: Address, run: range, size: int, line: Operand, values: list[Value]
) -> None:
    """Of lanes that share an address, the last wins."""
    context, out = address.context, address.context.out
    running = out.binary("and", context.mask, (1 << len(run)) - 1 << run.start)

    def store() -> None:
        lane, where = context.last_lane(running), in_lane(out, address.lanes, run.start)
        scalars = [out.extract(each, lane) if each.lanes > 1 else each for each in operands]
        _store_lane(out, checked_pointer(address, where, size, lane, line), scalars)

    operands = [context.operand(value) for value in values]
    some = [] if len(run) == out.width else [out.compare("ne", running, 0)]
    context.choose(some, store, lambda: None, likely=False)


def _store(
    address: Address, unit: int, line: Operand, vectors: list[Operand], streams: int | None
) -> None:
    def body(inner: Address, line: Operand, *vectors: Operand) -> None:
        _Writer(unit, line, vectors, streams).store(inner)

    key = "store", unit, streams
    address.compactly(key, [line, *vectors], vectors[0].type.size, len(vectors), body)


class _Writer:
    """Each lane stores its element of each vector, side by side, aligned to `unit` bytes."""

    def __init__(
        self, unit: int, line: Operand, vectors: Sequence[Operand], streams: int | None
    ) -> None:
        self.unit, self.line, self.vectors, self.streams = unit, line, vectors, streams
        self.type, self.count = vectors[0].type, len(vectors)

    def store(self, address: Address) -> None:
        context = address.context
        if runs := self._runs(address):
            conditions = address.exact()
            if not address.in_window:
                conditions += [allowed(context, address.of_run(run), self.unit) for run in runs]
            in_runs, by_lane = (
                partial(self._in_runs, address, runs),
                partial(self._each_lane, address),
            )
            context.choose(
                conditions,
                lambda: context.masking(
                    I32.size if address.has_slack else runs[0].grain, in_runs, by_lane
                ),
                lambda: self._carefully(address),
            )
            return
        likely = guess(address, self.type.size, self.count)
        if likely and self._runs(likely[0]):
            dense, conditions = likely
            context.choose(
                conditions, lambda: self.store(dense), lambda: self._scatter(address), likely=False
            )
        else:
            self._scatter(address)

    def _runs(self, address: Address) -> Sequence[Run] | None:
        runs = address.runs(self.type.size, self.count)
        aligned = all(offset % self.unit == 0 for offset in address.shape.offsets)
        return runs if runs and aligned and not any(run.overlaps for run in runs) else None

    def _in_runs(self, address: Address, runs: Sequence[Run]) -> None:
        context, out = address.context, address.context.out
        whole_lines = all(run.is_dense and run.length * run.grain % CACHE_LINE == 0 for run in runs)
        if (
            not self.streams
            or not whole_lines
            or any(r.length != r.each * len(r.elements) for r in runs)
        ):
            self._dense(address, runs)
            return
        starts = reduce(partial(out.binary, "or"), (out.integer(address.of_run(r)) for r in runs))
        conditions = [
            out.compare("uge", context.of_block("grid_threads"), self.streams),
            out.compare("eq", context.mask, -1),
            out.compare("eq", out.binary("and", starts, CACHE_LINE - 1), 0),
        ]
        context.choose(
            [reduce(partial(out.binary, "and"), conditions)],
            lambda: self._dense(address, runs, past_caches=True),
            lambda: self._dense(address, runs),
            likely=False,
        )

    def _dense(self, address: Address, runs: Sequence[Run], past_caches: bool = False) -> None:
        context, out = address.context, address.context.out
        everything = out.concatenate(self.vectors)
        for run in runs:
            sources = [0] * run.length
            for lane, element in enumerate(run.elements, run.first_lane):
                own = range(lane, out.width * self.count, out.width)
                sources[element : element + self.count] = own
            if past_caches:
                values = out.shuffle(sources, everything)
                out.line(
                    f"store {values}, {address.of_run(run)}, align 64, !nontemporal !{{i32 1}}"
                )
                continue
            address.prefetch(run, writing=True)
            for index, mask in enumerate(exact_masks(context, run)):
                first = index * mask.lanes
                values = out.shuffle(sources[first : first + mask.lanes], everything)
                pointer = out.offset(address.of_run(run), first * run.grain)
                if address.has_slack and not (
                    context.processor.avx512 or context.mask == out.all_lanes
                ):
                    # No other thread runs this block, and AVX2's masked stores are slow.
                    pointer = out.offset(address.readable(run), first * run.grain)
                    old = out.load(pointer, self.type, mask.lanes)
                    out.store(pointer, out.select(mask, values, old))
                    continue
                name = f"llvm.masked.store.{mangle(self.type, mask.lanes)}.p0"
                out.call(name, VOID, 1, values, pointer, mask, align=run.grain)

    def _scatter(self, address: Address) -> None:
        """Lane by lane, which on most processors beats the scatter instructions."""
        context, out = address.context, address.context.out
        permitted = []
        if not address.in_window:
            good = context.bits(allowed(context, address.pointer(address.vector()), self.unit))
            permitted = [out.compare("eq", good, context.mask)]
        context.choose(
            permitted, lambda: self._each_lane(address), lambda: self._carefully(address)
        )

    def _each_lane(self, address: Address) -> None:
        out, size = address.context.out, self.type.size * self.count
        order = (lane + each * out.width for lane in range(out.width) for each in range(self.count))
        held = out.spill(out.shuffle(order, out.concatenate(self.vectors)))

        def one(lane: Operand, where: Operand) -> None:
            own = out.offset(held, out.binary("mul", out.resize(lane, I64), size))
            out.store(address.pointer(where), out.load(own, self.type, self.count))

        address.context.for_each_lane([address.vector()], [], one)

    def _carefully(self, address: Address) -> None:
        def body(inner: Address, line: Operand, *vectors: Operand) -> None:
            out, length = inner.context.out, self.unit // self.type.size

            def one(lane: Operand, where: Operand, *scalars: Operand) -> None:
                for first in range(0, self.count, length):
                    place = out.binary("add", where, first * self.type.size)
                    pointer = checked_pointer(inner, place, self.unit, lane, line)
                    _store_lane(out, pointer, scalars[first : first + length])

            inner.context.for_each_lane([inner.vector(), *vectors], [], one)

        address.rarely(("store", self.unit), [self.line, *self.vectors], body)
