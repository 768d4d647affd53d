"""Runs the workgroups of one dispatch packet."""

import time
from functools import cache

import numpy as np

from tests.emulation.amdgpu import atomics, indexing, matrices, transfers  # noqa: F401 (builders)
from tests.emulation.amdgpu.arithmetic import arithmetic
from tests.emulation.amdgpu.control import ENDED
from tests.emulation.amdgpu.decoding import parse
from tests.emulation.amdgpu.errors import DeviceError, IllegalInstruction
from tests.emulation.amdgpu.kernel import Kernel
from tests.emulation.amdgpu.processors import PROCESSORS
from tests.emulation.amdgpu.residents import Residents
from tests.emulation.amdgpu.steps import build_step
from tests.emulation.amdgpu.waves import join
from tests.emulation.memory import MemoryFault

_SLICE_SECONDS = 0.005


class Dispatch:
    """Waves advance in sweeps, from the lowest address to the highest.

    Those that branch forward are picked up again as the sweep passes. Those that branch backward,
    or wait at a barrier, stay for the next sweep. So waves that have parted join up where their
    paths meet, and one that waits for another in a loop cannot starve it.
    """

    def __init__(self, target, packet, queue, dispatch_id, memory):
        self._kernel = Kernel(PROCESSORS[target], memory, packet, queue, dispatch_id)
        self._residents = Residents(self._kernel, memory)
        self._groups_started = 0
        self._next_sweep = {}
        self._steps = {}

    def advance(self):
        """Runs for some milliseconds, and tells whether the whole grid is done."""
        deadline = time.monotonic() + _SLICE_SECONDS
        with np.errstate(all="ignore"):
            self._start_groups()
            while self._next_sweep and time.monotonic() < deadline:
                self._sweep()
                if not self._next_sweep:
                    self._start_groups()
        return not self._next_sweep

    def _start_groups(self):
        if remaining := self._kernel.group_count - self._groups_started:
            places = self._residents.free_places()[:remaining]
            if len(places):
                waves = self._kernel.start_groups(self._residents, places, self._groups_started)
                self._groups_started += len(places)
                self._residents.start(waves.slots)
                _enqueue(self._next_sweep, waves)

    def _sweep(self):
        ahead, self._next_sweep = self._next_sweep, {}
        while ahead:
            for batches in ahead.pop(min(ahead)).values():
                waves = join(batches)
                last, targets = self._run(waves, ahead)
                for part in _part(waves, targets):
                    if part.pc == ENDED:
                        self._residents.end(part.slots)
                    else:
                        _enqueue(ahead if part.pc > last else self._next_sweep, part)

    def _run(self, waves, ahead):
        """Goes on until a branch or other waves. Gives the last address run, and what follows."""
        try:
            while True:
                pc = waves.pc
                step, size = self._steps.get(pc) or self._decode(pc)
                waves.pc = pc + size
                targets = step(waves)
                if targets is not None:
                    return pc, targets
                if waves.pc in ahead:
                    return pc, waves.pc
        except IndexError as error:
            message = f"a register that the kernel does not declare, {self._describe(pc)}"
            raise IllegalInstruction(message) from error
        except (DeviceError, MemoryFault) as error:
            error.args = (f"{error}, {self._describe(pc)}",)
            raise

    def _decode(self, pc):
        text, code = self._kernel.disassemble_at(pc)
        self._steps[pc] = _step(self._kernel.processor, self._kernel.lanes, text, code), len(code)
        return self._steps[pc]

    def _describe(self, pc):
        try:
            return f"at {pc:#x}: {self._kernel.disassemble_at(pc)[0]}"
        except (DeviceError, MemoryFault):
            return f"at {pc:#x}"


@cache
def _step(processor, lanes, text, code):
    return build_step(parse(processor, lanes, text, code), otherwise=arithmetic)


def _enqueue(queue, waves):
    queue.setdefault(waves.pc, {}).setdefault(waves.mode, []).append(waves)


def _part(waves, targets):
    """One batch for each address that some of the waves go to."""
    distinct = {targets} if isinstance(targets, int) else set(targets.tolist())
    if len(distinct) > 1:
        return [waves.select(targets == pc, pc) for pc in distinct]
    (waves.pc,) = distinct
    return [waves]
