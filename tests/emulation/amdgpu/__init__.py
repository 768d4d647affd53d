"""An interpreter for the machine code of AMD GPUs, written from AMD's ISA reference guides.

`dispatch` starts the waves of a kernel and schedules them. Those that stand at the same address run
as one numpy batch, a `waves.Waves`. LLVM disassembles each instruction (`decoding`), `names` gives
it RDNA3's name, and a builder (`steps`) turns it into a function of the batch. An instruction or a
modifier that no builder knows is an `IllegalInstruction`.

Time is not modelled: memory operations complete at once and in order, so a missing wait, hazard
no-op or cache flush goes unnoticed, and waves that run in step can hide a missing barrier.
"""

from tests.emulation.amdgpu.dispatch import Dispatch
from tests.emulation.amdgpu.errors import DeviceError, IllegalInstruction, Trap
from tests.emulation.amdgpu.processors import PROCESSORS

__all__ = ["PROCESSORS", "DeviceError", "Dispatch", "IllegalInstruction", "Trap"]
