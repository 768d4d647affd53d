"""Moves whose source or destination register is offset by M0."""

import numpy as np

from tests.emulation.amdgpu.errors import IllegalInstruction
from tests.emulation.amdgpu.operands import U32, operand, reader, writer
from tests.emulation.amdgpu.steps import builds
from tests.emulation.amdgpu.waves import M0, VCC


def _indexed_move(target, source, offsets, indexes_source, indexes_target):
    """Out of range, a source is register 0 and a destination is not written."""

    def step(waves):
        each, offset = np.arange(len(waves.slots)), offsets(waves).astype(int)
        if target.file == "v":
            registers, active = waves.files["v"], waves.active
        else:
            registers, active = waves.scalars.T[:VCC, :, None], True
        if indexes_source:
            numbers = source.value + offset
            value = registers[np.where(numbers < len(registers), numbers, 0), each]
        else:
            value = reader(source, U32)(waves)
        if not indexes_target:
            return writer(target, U32)(waves, value)
        numbers = target.value + offset
        inside = numbers < len(registers)
        place = np.where(inside, numbers, 0), each
        registers[place] = np.where(active & inside[:, None], value, registers[place])
        return None

    return step


@builds(r"[sv]_movrel(s|d|sd)_b32")
def relative_move(instruction, indexed):
    target, source = map(operand, instruction.operands)
    return _indexed_move(
        target, source, lambda waves: waves.scalars[:, M0], "s" in indexed, "d" in indexed
    )


@builds(r"s_set_gpr_idx_on")
def indexing_mode(instruction):
    """CDNA3 indexes through a mode. This step runs all that lies before `s_set_gpr_idx_off`."""
    index, indexed = instruction.operands
    read_index = reader(operand(index), U32)
    if indexed not in ("gpr_idx(SRC0)", "gpr_idx(DST)"):
        raise IllegalInstruction("unknown indexing mode")

    def step(waves):
        offset = np.broadcast_to(read_index(waves)[:, 0] & 255, waves.slots.shape)
        while True:
            inner = waves.residents.kernel.instruction_at(waves.pc)
            waves.pc += inner.size
            if inner.name == "s_set_gpr_idx_off":
                return
            if inner.name == "v_mov_b32":
                target, source = map(operand, inner.operands)
                _indexed_move(
                    target, source, lambda _: offset, "SRC0" in indexed, "DST" in indexed
                )(waves)
            elif inner.name not in ("s_nop", "s_waitcnt"):
                raise IllegalInstruction(f"{inner.name} with indexed registers")

    return step
