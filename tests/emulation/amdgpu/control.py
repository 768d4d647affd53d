"""Branches, barriers, hardware registers, clocks and hints."""

import time

import numpy as np

from tests.emulation.amdgpu.errors import IllegalInstruction, Trap
from tests.emulation.amdgpu.operands import U32, U64, operand, reader, writer
from tests.emulation.amdgpu.steps import builds
from tests.emulation.amdgpu.waves import EXEC, SCC, VCC

ENDED = -1
"""Where a wave continues after `s_endpgm`."""

_MODE_REGISTER = 1


@builds(
    r"s_(?:nop|sleep|setprio|clause|delay_alu|waitcnt\w*|wait_\w+|set_inst_prefetch_distance"
    r"|prefetch_\w+|[di]cache_(?:inv|wb)|gl1_inv)|v_nop"
    r"|buffer_(?:gl[01]_inv|inv|wbl2)|global_(?:inv|wb|wbinv)"
)
def hint(instruction):
    """What concerns only timing and caches."""
    instruction.modifiers.clear()
    return lambda waves: None


@builds(r"s_sendmsg")
def send_message(instruction):
    if instruction.operands != ["sendmsg(MSG_DEALLOC_VGPRS)"]:
        raise IllegalInstruction("unknown message")
    return hint(instruction)


@builds(r"s_endpgm")
def end(instruction):
    return lambda waves: ENDED


@builds(r"s_trap")
def trap(instruction):
    def step(waves):
        raise Trap("trap")

    return step


def _distance(instruction):
    return 4 * ((instruction.immediate ^ 0x8000) - 0x8000)


@builds(r"s_branch")
def branch(instruction):
    distance = _distance(instruction)
    return lambda waves: waves.pc + distance


@builds(r"s_cbranch_(scc|vcc|exec)(0|z|1|nz)")
def conditional_branch(instruction, register, condition):
    first = {"scc": SCC, "vcc": VCC, "exec": EXEC}[register]
    dtype = U64 if register != "scc" and instruction.lanes == 64 else U32
    column, distance = first * 4 // dtype.itemsize, _distance(instruction)
    if_set, if_clear = (distance, 0) if condition in ("1", "nz") else (0, distance)

    def step(waves):
        values = waves.scalars.view(dtype)[:, column]
        count = np.count_nonzero(values)
        if 0 < count < len(values):
            return waves.pc + np.where(values, if_set, if_clear)
        taken = if_set if count else if_clear
        return waves.pc + taken if taken else None

    return step


@builds(r"s_(get|set|swap)pc_b64")
def access_pc(instruction, access):
    operands = [operand(text) for text in instruction.operands]
    save, destination = writer(operands[0], U64), reader(operands[-1], U64)

    def step(waves):
        targets = None if access == "get" else destination(waves)[:, 0].astype(int)
        if access != "set":
            save(waves, np.array([[waves.pc]]))
        return targets

    return step


@builds(r"s_barrier(?:_wait)?")
def barrier(instruction):
    """A wave that must wait branches to the barrier again."""
    if instruction.operands not in ([], ["0xffff"]):
        raise IllegalInstruction("unknown barrier")
    return lambda waves: waves.pc - instruction.size * ~waves.residents.pass_barrier(waves.slots)


@builds(r"s_barrier_signal")
def signal_barrier(instruction):
    """A wave counts as arrived from its `s_barrier_wait`, which compilers put right after this."""
    if instruction.operands != ["-1"]:
        raise IllegalInstruction("unknown barrier")
    return hint(instruction)


def _register_field(instruction):
    """The register's number, the field's lowest bit, and as many ones as it has bits."""
    code = instruction.immediate
    return code & 63, code >> 6 & 31, 2 ** ((code >> 11) + 1) - 1


def _mode_setter(lowest, ones, source):
    read = reader(operand(source), U32)

    def step(waves):
        value, *others = set((read(waves) & ones).flat)
        if others:
            raise IllegalInstruction("waves that run together chose different modes")
        waves.mode = waves.mode & ~(ones << lowest) | int(value) << lowest

    return step


@builds(r"s_setreg(?:_imm32)?_b32")
def set_register(instruction):
    register, lowest, ones = _register_field(instruction)
    if register != _MODE_REGISTER or ones << lowest >= 1 << 10:
        raise IllegalInstruction("unknown hardware register or field")
    return _mode_setter(lowest, ones, instruction.operands[1])


@builds(r"s_(round|denorm)_mode")
def set_mode(instruction, part):
    return _mode_setter(0 if part == "round" else 4, 15, instruction.operands[0])


def _real_time():
    return time.monotonic_ns() // 10  # 100 MHz


_cycles = time.monotonic_ns

_HARDWARE_REGISTERS = {
    "MODE": lambda waves: waves.mode,
    "SHADER_CYCLES": lambda waves: _cycles() % 2**20,
    "SHADER_CYCLES_LO": lambda waves: _cycles() % 2**32,
    "SHADER_CYCLES_HI": lambda waves: _cycles() >> 32,
    # Every wave runs in the first compute unit.
    **dict.fromkeys(("HW_ID", "HW_ID1", "XCC_ID"), lambda waves: 0),
}


@builds(r"s_getreg_b32")
def get_register(instruction):
    target, register = instruction.operands
    name = register.removeprefix("hwreg(HW_REG_").removeprefix("WAVE_").split(",")[0].rstrip(")")
    if name not in _HARDWARE_REGISTERS:
        raise IllegalInstruction("unknown hardware register")
    _, lowest, ones = _register_field(instruction)
    read, write = _HARDWARE_REGISTERS[name], writer(operand(target), U32)
    return lambda waves: write(waves, np.array([[read(waves) >> lowest & ones]]))


@builds(r"s_(memtime|memrealtime|sendmsg_rtn_b64)")
def read_clock(instruction, name):
    target, *message = instruction.operands
    if message not in ([], ["sendmsg(MSG_RTN_GET_REALTIME)"]):
        raise IllegalInstruction("unknown message")
    clock, write = _cycles if name == "memtime" else _real_time, writer(operand(target), U64)
    return lambda waves: write(waves, np.array([[clock()]]))
