"""cuBLAS's handle and its settings, and what the library says about itself."""

from __future__ import annotations

from _thread import get_ident
from enum import IntEnum

from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.parameters import Current, Out, Pointer, Ref, lasting_text
from runtime.core import memory
from runtime.core.handles import Handled
from runtime.core.streams import Stream
from runtime.libraries import kernels
from runtime.native import i32, u32, u64
from runtime.status import require

SCRATCH_BYTES = 64 << 10

_RELEASES = {11: (11, 11, 4), 12: (12, 9, 1), 13: (13, 1, 0)}
"""Those whose functions the stand-ins have, by the number in the soname."""
_RUNTIMES = {11: 11080, 12: 12090, 13: 13000}
_STATUSES = {
    0: ("SUCCESS", "success"),
    1: ("NOT_INITIALIZED", "the library was not initialized"),
    3: ("ALLOC_FAILED", "the resource allocation failed"),
    7: ("INVALID_VALUE", "a parameter has an invalid value"),
    8: ("ARCH_MISMATCH", "the device lacks a feature"),
    11: ("MAPPING_ERROR", "device memory could not be accessed"),
    13: ("EXECUTION_FAILED", "the function failed to launch on the device"),
    14: ("INTERNAL_ERROR", "an internal operation failed"),
    15: ("NOT_SUPPORTED", "the requested functionality is not supported"),
    16: ("LICENSE_ERROR", "a licence is missing"),
}
_MATH_MODES = range(32)


class Switch(IntEnum):
    OFF = 0
    ON = 1


class Handle(Handled):
    """Of its settings only the first two change anything: arithmetic is never approximate here."""

    def __init__(self) -> None:
        super().__init__()
        self.stream = 0
        self.device_pointers = Switch.OFF
        self.math_mode = self.atomics_mode = self.processor_target = self.emulation = 0
        self._scratch: dict[tuple[int, int], memory.Allocation] = {}

    def scratch(self, stream: Stream) -> int:
        """Device memory for one call of this thread's. A graph gets its own, for good."""
        if stream.capture:
            return kernels.reserve(stream.context, SCRATCH_BYTES).start
        key = get_ident(), stream.handle
        if not kernels.is_held(self._scratch.get(key), stream.context):
            self._scratch[key] = kernels.reserve(stream.context, SCRATCH_BYTES)
        return self._scratch[key].start

    def destroy(self) -> None:
        super().destroy()
        for allocation in self._scratch.values():
            kernels.release(allocation)


@api
@also("cublasLtCreate")
def cublasCreate(context: Current) -> Out[Handle]:
    return Handle()


@api
@also("cublasLtDestroy")
def cublasDestroy(handle: Handle) -> None:
    handle.destroy()


@api
def cublasSetStream(handle: Handle, stream: Pointer) -> None:
    handle.stream = stream


@api
def cublasGetStream(handle: Handle, stream: Ref[Pointer]) -> None:
    stream.set(handle.stream)


@api
def cublasSetWorkspace(handle: Handle, workspace: Pointer, size: u64) -> None:
    """No routine needs one."""


@api
def cublasSetPointerMode(handle: Handle, on_device: Switch) -> None:
    handle.device_pointers = on_device


@api
def cublasGetPointerMode(handle: Handle, on_device: Ref[i32]) -> None:
    on_device.set(handle.device_pointers)


@api
def cublasSetAtomicsMode(handle: Handle, allowed: Switch) -> None:
    handle.atomics_mode = allowed


@api
def cublasGetAtomicsMode(handle: Handle, allowed: Ref[i32]) -> None:
    allowed.set(handle.atomics_mode)


@api
def cublasSetMathMode(handle: Handle, mode: i32) -> None:
    require(mode in _MATH_MODES)
    handle.math_mode = mode


@api
def cublasGetMathMode(handle: Handle, mode: Ref[i32]) -> None:
    mode.set(handle.math_mode)


@api
def cublasSetSmCountTarget(handle: Handle, count: i32) -> None:
    require(count >= 0)
    handle.processor_target = count


@api
def cublasGetSmCountTarget(handle: Handle, count: Ref[i32]) -> None:
    count.set(handle.processor_target)


@api
def cublasSetEmulationStrategy(handle: Handle, strategy: u32) -> None:
    require(strategy <= 2)
    handle.emulation = strategy


@api
def cublasGetEmulationStrategy(handle: Handle, strategy: Ref[i32]) -> None:
    strategy.set(handle.emulation)


@api
def cublasGetVersion(caller: Caller, handle: Pointer, version: Ref[i32]) -> None:
    version.set(cublasLtGetVersion(caller))


@api
def cublasLtGetVersion(caller: Caller) -> u64:
    major, minor, patch = _release(caller)
    return 10000 * major + 100 * minor + patch


@api
@also("cublasLtGetProperty")
def cublasGetProperty(caller: Caller, part: u32, value: Ref[i32]) -> None:
    require(part <= 2)
    value.set(_release(caller)[part])


@api
@also("cublasLtGetCudartVersion")
def cublasGetCudartVersion(caller: Caller) -> u64:
    return _RUNTIMES.get(caller.export.major, 1000 * caller.export.major)


@api
@also("cublasLtGetStatusName")
def cublasGetStatusName(status: i32) -> Pointer:
    known = status in _STATUSES
    return lasting_text(f"CUBLAS_STATUS_{_STATUSES[status][0]}" if known else "<unknown>")


@api
@also("cublasLtGetStatusString")
def cublasGetStatusString(status: i32) -> Pointer:
    return lasting_text(_STATUSES[status][1] if status in _STATUSES else "<unknown>")


def _release(caller: Caller) -> tuple[int, int, int]:
    return _RELEASES.get(caller.export.major, (caller.export.major, 0, 0))
