"""Barriers, shuffles and votes, once the lanes that could not take part have been split off."""

from runtime.backends.cpu.warp import SWITCH, SWITCH_CONSTRAINTS, Block, Strand, Warp
from runtime.kernel_record import LANES
from translator.analysis.shapes import EXACT
from translator.ir import I32, I64, Instruction, Op
from translator.targets.cpu import x86
from translator.targets.cpu.context import Context, field
from translator.targets.cpu.lanes import Lanes, whole
from translator.targets.cpu.outlining import call_rare
from translator.targets.writer import POINTER, Operand, constant, mangle

WHOLE_WARP = "whole warp"
"""The attribute of a shuffle at which all lanes are known to be running."""


def emit_barrier(context: Context, barrier: Instruction, counts: bool) -> Lanes | None:
    """Only if the kernel `counts` at some barrier does the executor need a turn in each round."""
    out = context.out
    if barrier.op is Op.BARRIER_COUNT:
        votes = out.intrinsic("ctpop", context.bits(context.operand(barrier.args[0])))
        counting = context.of_block("counting", changes=True)
        total = out.binary("add", counting, out.resize(votes, I32))
        out.store(out.offset(context.block, field(Block, "counting")[0]), total)
    strand = out.load(context.strand, POINTER)
    follower = out.load(out.offset(strand, field(Strand, "next")[0]), I64)
    if not counts:
        (follower,) = context.choose(
            [out.compare("ne", follower, out.integer(context.block))],
            lambda: [follower],
            lambda: [context.of_block("ring.next", changes=True)],
            likely=False,
        )
    # Having the strand back in a register keeps one load, not three, between switches.
    out.store(context.strand, out.assembly(POINTER, SWITCH, SWITCH_CONSTRAINTS, strand, follower))
    if barrier.op is Op.BARRIER_COUNT:
        return whole(context.of_block("counted", changes=True))
    return None


def lanes_needed(context: Context, instruction: Instruction) -> Operand:
    """The lanes that must be free to go on before a warp operation can wait for its members."""
    members = _all_members(context, instruction)
    return context.out.select(_all_here(context, members), members, members.like(-1))


def _all_here(context: Context, members: Operand) -> Operand:
    """Whether no member can be in another strand."""
    out = context.out
    missing = out.binary("and", members, out.binary("xor", context.mask, -1))
    return out.compare(
        "eq", out.binary("and", missing, context.of_warp("divided", changes=True)), 0
    )


def _all_members(context: Context, instruction: Instruction) -> Operand:
    """The lanes that any running lane names in a warp operation."""
    members = context.operand(instruction.args[-1])
    if members.lanes == 1:
        return members
    running = context.out.select(context.predicate(), members, members.like(0))
    return context.out.call(f"llvm.vector.reduce.or.{mangle(I32, LANES)}", I32, 1, running)


def emit_warp_operation(context: Context, instruction: Instruction, splits: bool) -> Lanes | None:
    out, op = context.out, instruction.op
    if op is Op.SHUFFLE:
        offered = context.vector(instruction.args[0])
    elif op is Op.BALLOT:
        offered = context.bits(context.operand(instruction.args[0]))
    else:
        offered = constant(I32, 0)
    present = out.all_lanes if instruction.attr is WHOLE_WARP else context.mask
    if splits and instruction.attr is not WHOLE_WARP:
        members = _all_members(context, instruction)
        offered, present = context.choose(
            [_all_here(context, members)],
            lambda: [offered, present],
            lambda: call_rare(context, "meet", [offered, members], _meet),
        )
    if op is Op.BALLOT:
        voters = context.operand(instruction.args[1])
        return whole(out.binary("and", out.splat(offered, voters.lanes), voters))
    if op is Op.WARP_SYNC:
        return None
    # What a lane that is not there gives is undefined. Zero suits the sums that read it anyway.
    offered = out.select(context.predicate(present), offered, offered.like(0))
    source = context.shape(instruction.args[1])
    if source.is_uniform:
        return whole(
            out.extract(offered, out.binary("and", context.scalar(instruction.args[1]), 31))
        )
    if source.known == EXACT:
        return whole(out.shuffle((lane % LANES for lane in source.low[:LANES]), offered))
    return whole(x86.permute(out, context.processor, offered, context.vector(instruction.args[1])))


def _meet(context: Context, offered: Operand, members: Operand) -> list[Operand]:
    """Pool a vector of values, or a mask of votes, with the other strands of the warp."""
    out = context.out
    exchange = out.offset(context.warp, field(Warp, "exchange")[0])
    is_mask = offered.lanes == 1
    out.store(exchange, out.resize(context.predicate(offered), I32) if is_mask else offered)
    present = context.support("meet", I32, context.mask, members)
    pooled = out.load(exchange, I32, LANES)
    if is_mask:
        votes = out.cast("bitcast", out.compare("ne", pooled, 0), I32, 1)
        pooled = out.binary("and", votes, present)
    return [pooled, present]
