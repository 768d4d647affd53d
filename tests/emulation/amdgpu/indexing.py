"""Moves whose source or destination register is chosen at run time."""

import numpy as np

from tests.emulation.amdgpu.errors import IllegalInstruction
from tests.emulation.amdgpu.operands import U32, operand, reader, writer
from tests.emulation.amdgpu.steps import builds
from tests.emulation.amdgpu.waves import VCC


def _move(waves, operands, offsets, indexes_source, indexes_target):
    """Out of range, a source is register 0 and a destination is not written."""
    target, source = map(operand, operands)
    each, offsets = np.arange(len(waves.slots)), offsets[:, 0].astype(int)
    if target.file == "v":
        registers, active = waves.files["v"], waves.active
    else:
        registers, active = waves.scalars.T[:VCC, :, None], True

    def place(first):
        inside = first.value + offsets < len(registers)
        return (np.where(inside, first.value + offsets, 0), each), inside[:, None]

    value = registers[place(source)[0]] if indexes_source else reader(source, U32)(waves)
    if indexes_target:
        index, inside = place(target)
        registers[index] = np.where(active & inside, value, registers[index])
    else:
        writer(target, U32)(waves, value)


@builds(r"[sv]_movrel(s|d|sd)_b32")
def relative_move(instruction, indexed):
    offsets, operands = reader(operand("m0"), U32), instruction.operands
    return lambda waves: _move(waves, operands, offsets(waves), "s" in indexed, "d" in indexed)


@builds(r"s_set_gpr_idx_on")
def indexing_mode(instruction):
    """CDNA3 indexes through a mode. This step runs all that lies before `s_set_gpr_idx_off`."""
    index, indexed = instruction.operands
    read_index = reader(operand(index), U32)
    if indexed not in ("gpr_idx(SRC0)", "gpr_idx(DST)"):
        raise IllegalInstruction("unknown indexing mode")

    def step(waves):
        offsets = read_index(waves) & 255
        while True:
            inner = waves.residents.kernel.instruction_at(waves.pc)
            waves.pc += inner.size
            if inner.name == "s_set_gpr_idx_off":
                return
            if inner.name == "v_mov_b32":
                _move(waves, inner.operands, offsets, "SRC0" in indexed, "DST" in indexed)
            elif inner.name not in ("s_nop", "s_waitcnt"):
                raise IllegalInstruction(f"{inner.name} with indexed registers")

    return step
