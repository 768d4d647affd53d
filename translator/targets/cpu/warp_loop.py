"""The loop around a kernel's body, by which one call runs all the warps that it is given."""

from collections.abc import Iterator
from contextlib import contextmanager

from runtime.backends.cpu.warp import Warp
from runtime.native import sizeof
from translator.ir import I32, I64, Special
from translator.targets.cpu.context import FUNCTION_ATTRIBUTES, Context, field
from translator.targets.cpu.layouts import IN_GRID
from translator.targets.cpu.plan import KernelPlan
from translator.targets.writer import POINTER, Operand, constant, listed

ENTRY = "kernel"


@contextmanager
def kernel_entry(context: Context, kernel: KernelPlan) -> Iterator[None]:
    """Defines `ENTRY` around the body, and gives the context its warp and its mask."""
    # Inside a loop, LLVM takes quadratic time to hoist what it then has no registers for.
    is_apart = context.is_long and not kernel.suspends
    outer = context.for_another_function() if is_apart else context
    parameters = listed([outer.block, outer.warp])
    loop = (_Abreast if kernel.layout.abreast else _InBlock)(outer, kernel)
    if is_apart:
        passed = [outer.block, outer.warp, outer.mask, *outer.specials.values()]
        outer.out.call_function("body", [], passed, "fastcc")
        own = [Operand(*each[:2], f"%own{index}") for index, each in enumerate(passed[2:])]
        context.mask = own[0] if outer.mask.bits is None else outer.mask
        context.specials = dict(zip(outer.specials, own[1:], strict=True))
    yield
    if is_apart:
        context.out.give_back([])
        taken = listed([context.block, context.warp, *own])
        context.out.define(f"internal fastcc void @body({taken}) {FUNCTION_ATTRIBUTES}")
    outer.begin_block()
    loop.close()
    outer.out.give_back([])
    outer.out.define(f"void @{ENTRY}({parameters}) {FUNCTION_ATTRIBUTES}")


class _InBlock:
    def __init__(self, context: Context, kernel: KernelPlan) -> None:
        self.context, self.loops, out = context, not kernel.suspends, context.out
        self.warp = out.spill(context.warp)
        _begin(context, "each_warp")
        context.warp = out.load(self.warp, POINTER)
        if not kernel.layout.is_full:
            context.mask = out.resize(context.of_warp("lanes"), out.mask_type)

    def close(self) -> None:
        context, out = self.context, self.context.out
        if self.loops:
            following = out.offset(context.warp, sizeof(Warp))
            out.store(self.warp, following)
            _again_below(
                context, "each_warp", out.integer(following), context.of_block("warps_end")
            )


class _Abreast:
    """Rows are the inner loop, so that what depends on x alone is worked out once."""

    def __init__(self, context: Context, kernel: KernelPlan) -> None:
        self.context, out = context, context.out
        self.position = out.spill(context.of_block("stretch"))
        self.row = [out.spill(constant(I32, 0)) for _ in "yz"]
        _begin(context, "each_column")
        position = out.load(self.position, I64)
        left = out.binary("sub", context.of_block("stretch", 1), position)
        lanes = out.low_bits(out.intrinsic("umin", left, left.like(out.width)))
        context.mask = out.resize(lanes, out.mask_type)
        self._note("position", 0, position)
        _begin(context, "each_row")
        y, z = (out.load(slot, I32) for slot in self.row)
        self._note("thread", 1, y)
        self._note("thread", 2, z)
        context.specials = {Special.THREAD_Y: y, Special.THREAD_Z: z, IN_GRID: position}
        context.specials[Special.BLOCK_X] = out.binary("udiv", position, kernel.layout.row or 1)

    def _note(self, name: str, index: int, value: Operand) -> None:
        """For a fault's message."""
        out = self.context.out
        out.store(out.offset(self.context.warp, field(Warp, name, index)[0]), value)

    def close(self) -> None:
        context, out = self.context, self.context.out
        for axis, slot in enumerate(self.row, 1):
            out.store(slot, following := out.binary("add", out.load(slot, I32), 1))
            _again_below(
                context, "each_row", following, context.of_block("launch.block_size", axis)
            )
            out.store(slot, constant(I32, 0))
        following = out.binary("add", out.load(self.position, I64), out.width)
        out.store(self.position, following)
        _again_below(context, "each_column", following, context.of_block("stretch", 1))


def _begin(context: Context, label: str) -> None:
    context.out.jump(label)
    context.out.start(label)


def _again_below(context: Context, label: str, position: Operand, end: Operand) -> None:
    out, done = context.out, context.out.fresh("looped")
    out.branch(out.compare("ult", position, end), label, done)
    out.start(done)
