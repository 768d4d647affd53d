"""Instructions and modifiers that move values between the lanes of a wave."""

import numpy as np

from tests.emulation.amdgpu.errors import IllegalInstruction
from tests.emulation.amdgpu.operands import U32, operand, pair, reader, writer
from tests.emulation.amdgpu.processors import RDNA3
from tests.emulation.amdgpu.steps import builds
from tests.emulation.amdgpu.table import defines

ROW = 16
NO_LANE = -1


def _places(value, lanes):
    """An index into `value` that picks each wave's `lanes`."""
    if lanes.size == 1:  # Spilled scalar registers make this the common case, and a slice is quick.
        return np.s_[:, lanes.item() : lanes.item() + 1]
    return np.arange(len(value))[:, None], lanes


def _from_lanes(value, sources):
    return value[_places(value, sources)]


@defines("v_readlane_b32", "T T -> T")
def read_lane(value, lane):
    return _from_lanes(value, lane % value.shape[1])


@defines("v_readfirstlane_b32", "T active -> T")
def read_first_lane(value, active):
    """Lane 0 if none is active."""
    return _from_lanes(value, active.argmax(axis=1, keepdims=True))


@builds(r"v_writelane_b32")
def write_lane(instruction):
    target, *sources = map(operand, instruction.operands)
    register, value, lane = (reader(each, U32) for each in (target, *sources))

    def step(waves):
        register(waves)[_places(waves.active, lane(waves) % waves.lanes)] = value(waves)

    return step


def _in_row(lane, place):
    return np.where((place >= 0) & (place < ROW), lane - lane % ROW + place, NO_LANE)


def _broadcast_rows(lane, last):
    sources = lane - lane % ROW - 1 if last == 15 else np.where(lane >= 32, 31, NO_LANE)
    return sources.clip(NO_LANE)


# Where each lane reads from, given the number or numbers after the modifier's colon.
_PATTERNS = {
    "quad_perm": lambda lane, *chosen: lane & ~3 | np.take(chosen, lane % 4),
    "dpp8": lambda lane, *chosen: lane & ~7 | np.take(chosen, lane % 8),
    "row_shl": lambda lane, count: _in_row(lane, lane % ROW + count),
    "row_shr": lambda lane, count: _in_row(lane, lane % ROW - count),
    "row_ror": lambda lane, count: _in_row(lane, (lane - count) % ROW),
    "row_mirror": lambda lane: lane ^ 15,
    "row_half_mirror": lambda lane: lane ^ 7,
    "row_share": lambda lane, place: lane & ~15 | place,
    "row_newbcast": lambda lane, place: lane & ~15 | place,
    "row_xmask": lambda lane, mask: lane ^ mask,
    "row_bcast": _broadcast_rows,
    "wave_shl": lambda lane, count: np.where(lane < 63, lane + 1, NO_LANE),
    "wave_shr": lambda lane, count: lane - 1,
    "wave_rol": lambda lane, count: (lane + 1) % 64,
    "wave_ror": lambda lane, count: (lane - 1) % 64,
}


def with_lane_pattern(instruction, computation, position):
    """DPP: the source at `position` comes from other lanes.

    A lane whose source is missing or inactive reads 0 with `bound_ctrl`, and else writes nothing.
    """
    name = next((name for name in _PATTERNS if name in instruction.modifiers), None)
    if name is None:
        raise IllegalInstruction("unknown lane pattern")
    lane = np.arange(instruction.lanes)
    sources = _PATTERNS[name](lane, *instruction.numbers(name))
    in_rows = instruction.number("row_mask", 15) >> lane // ROW
    in_banks = instruction.number("bank_mask", 15) >> lane % ROW // 4
    enabled = in_rows & in_banks & 1 != 0
    reads_zero = instruction.flag("bound_ctrl") or name == "dpp8"
    reads_inactive = instruction.flag("fi")
    read_own = computation.readers[position]

    def has_source(waves):
        return (sources != NO_LANE) & (waves.active[:, sources] | reads_inactive)

    def read_other(waves):
        return np.where(has_source(waves), read_own(waves)[:, sources], 0)

    def step(waves):
        results, active = computation.evaluate(waves), waves.active
        writing = waves.active = active & enabled & (has_source(waves) | reads_zero)
        computation.commit(waves, results)
        if waves.active is writing:  # It is not after a write to EXEC.
            waves.active = active

    computation.readers[position] = read_other
    return step


def _fetch(waves, value, sources):
    """`value` from the lanes `sources`. An inactive one gives 0."""
    return _from_lanes(np.where(waves.active, value, 0), sources)


@builds(r"v_permlane(x?)16_b32")
def permute_rows(instruction, across):
    target, *sources = map(operand, instruction.operands)
    old, value, low, high = (reader(each, U32) for each in (target, *sources))
    write = writer(target, U32)
    reads_inactive, reads_zero = instruction.numbers("op_sel", [0, 0])
    lane = np.arange(instruction.lanes, dtype=U32)
    rows = lane - lane % ROW ^ (ROW if across else 0)

    def step(waves):
        chosen = (pair(high(waves), low(waves)) >> 4 * (lane % ROW) & 15 | rows).astype(int)
        has_source = _from_lanes(waves.active, chosen) | bool(reads_inactive)
        missing = 0 if reads_zero else old(waves)
        write(waves, np.where(has_source, _from_lanes(value(waves), chosen), missing))

    return step


@builds(r"ds_(b?)permute_b32")
def permute(instruction, backward):
    target, *sources = map(operand, instruction.operands)
    address, value = (reader(source, U32) for source in sources)
    write, offset = writer(target, U32), instruction.number("offset")
    # On RDNA3 each half of a 64-lane wave keeps to itself.
    reach = 32 if instruction.processor.generation == RDNA3 else instruction.lanes
    firsts = np.arange(instruction.lanes) // reach * reach

    def step(waves):
        others = firsts + (address(waves) + offset) // 4 % reach
        if backward:
            result = _fetch(waves, value(waves), others)
        else:
            result = np.zeros(waves.active.shape, U32)
            result[waves.active.nonzero()[0], others[waves.active]] = value(waves)[waves.active]
        write(waves, result)

    return step


@builds(r"ds_swizzle_b32")
def swizzle(instruction):
    target, source = map(operand, instruction.operands)
    value, write = reader(source, U32), writer(target, U32)
    instruction.ignore("offset")
    pattern, lane = instruction.immediate, np.arange(instruction.lanes)
    if pattern >= 0xC000:
        raise IllegalInstruction("unknown swizzle")
    if pattern & 0x8000:
        sources = lane & ~3 | pattern >> 2 * (lane % 4) & 3
    else:
        sources = lane & 32 | ((lane & pattern | pattern >> 5) ^ pattern >> 10) & 31
    return lambda waves: write(waves, _fetch(waves, value(waves), sources))
