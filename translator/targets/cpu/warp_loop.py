"""The loop around a kernel's body, by which one call runs all the warps that it is given."""

from runtime.backends.cpu.warp import Warp
from runtime.native import sizeof
from translator.ir import I32, I64, Special
from translator.targets.cpu.context import Context, field
from translator.targets.cpu.layouts import IN_GRID
from translator.targets.cpu.plan import KernelPlan
from translator.targets.writer import POINTER, Operand, constant


def loop_over_warps(context: Context, kernel: KernelPlan) -> "_InBlock | _Abreast":
    """Start the loop, and give the context its warp and its mask. The result has a `close`."""
    return (_Abreast if kernel.layout.abreast else _InBlock)(context, kernel)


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
