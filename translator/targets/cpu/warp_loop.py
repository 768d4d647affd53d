"""The loop around a kernel's body, by which one call runs all the warps that it is given."""

from runtime.backends.cpu.warp import Warp
from runtime.native import sizeof
from translator.ir import I32, I64
from translator.targets.cpu.context import Context, field
from translator.targets.cpu.plan import KernelPlan
from translator.targets.writer import POINTER, Operand, constant


class WarpLoop:
    """Making one starts the loop, and gives the context its warp and its mask."""

    def __init__(self, context: Context, kernel: KernelPlan) -> None:
        self.context, self.layout = context, kernel.layout
        self.loops = not kernel.suspends
        out = context.out
        self.warp = out.spill(context.warp)
        self.row = [out.spill(constant(I32, 0)) for _ in "yz"]
        if self.layout.abreast:
            left = out.binary("sub", *map(context.of_block, ("launch.grid_size", "index")))
            blocks = out.intrinsic("umin", left, left.like(self.layout.abreast))
            threads = out.binary("mul", blocks, self.layout.row or 0)
            context.mask = out.resize(out.low_bits(out.resize(threads, I64)), out.mask_type)
        out.jump("each_warp")
        out.start("each_warp")
        if self.layout.abreast:
            context.row = [out.load(slot, I32) for slot in self.row]
            for axis, index in enumerate(context.row, 1):  # For a fault's message.
                out.store(out.offset(context.warp, field(Warp, "thread", axis)[0]), index)
            return
        context.warp = out.load(self.warp, POINTER)
        if not self.layout.is_full:
            context.mask = out.resize(context.of_warp("lanes"), out.mask_type)

    def close(self) -> None:
        context, out = self.context, self.context.out
        context.begin_block()
        if self.layout.abreast:
            for axis, slot in enumerate(self.row, 1):
                following = out.binary("add", out.load(slot, I32), 1)
                out.store(slot, following)
                self._again_unless(following, context.of_block("launch.block_size", axis))
                out.store(slot, constant(I32, 0))
        elif self.loops:
            following = out.offset(context.warp, sizeof(Warp))
            out.store(self.warp, following)
            self._again_unless(out.integer(following), context.of_block("warps_end"))

    def _again_unless(self, position: Operand, end: Operand) -> None:
        out = self.context.out
        done = out.fresh("warps_done")
        out.branch(out.compare("ne", position, end), "each_warp", done)
        out.start(done)
