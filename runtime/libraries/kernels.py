"""Launches the kernels of `translator.kernels`, and provides the memory that they work in.

They are launched as any other, so that graphs and traces see them.
"""

import ctypes
from typing import cast

from runtime import translation
from runtime.backends.commands import Launch
from runtime.backends.contract import Memory
from runtime.core import memory, transfers
from runtime.core.contexts import Context
from runtime.core.functions import Function
from runtime.core.modules import Module
from runtime.core.streams import Stream
from runtime.core.transfer_rules import Way
from runtime.kernel_record import CompiledKernel, KernelRecord, ModuleRecord, Parameter
from runtime.library_records import THREADS, Forms
from runtime.worker_protocol import Refusal

_OLDEST_PTX = (7, 0), 70
_functions: dict[tuple[Context, str, Forms], Function] = {}


class _Code(translation.Module):
    """One kernel, which has no PTX, and so no listing and no source lines."""

    def __init__(self, kernel: KernelRecord, forms: Forms) -> None:
        self.image = translation.Image("zluda's libraries", [])
        self.record = ModuleRecord(*_OLDEST_PTX, (), (kernel,))
        self.kernels = {kernel.name: kernel}
        self._forms = forms

    def kernel(self, name: str, target: str, variant: int) -> CompiledKernel:
        kernel = self.kernels[name]
        details = name, kernel.parameters[0].size, kernel.max_threads, target, variant
        answer = Module.translator.consult("library", None, *details, *map(int, self._forms))
        if isinstance(answer, Refusal):
            raise translation.TranslationFailure(f"cannot run the library kernel {name}", answer)
        return cast(CompiledKernel, answer)

    def show(self, name: str, target: str, stage: str) -> str:
        return ""

    def source_place(self, line: int) -> str:
        return ""


def launch(
    stream: Stream, name: str, forms: Forms, work: bytes, blocks: int, threads: int = THREADS
) -> None:
    key = stream.context, name, forms
    function = _functions.get(key)
    if function is None or not function.alive:
        kernel = KernelRecord(name, (Parameter(0, len(work)),), threads, None)
        function = _functions[key] = Module(stream.context, _Code(kernel, forms)).function(name)
    shape = Launch(grid=(blocks, 1, 1), block=(threads, 1, 1))
    arguments = ctypes.c_char_p(work)
    stream.submit(function.encode(shape, ctypes.addressof(arguments)).head, function)


def reserve(context: Context, size: int) -> memory.Allocation:
    """Device memory of a library's own."""
    allocation = memory.allocate(context, size, Memory.DEVICE)
    allocation.freeable = False
    return allocation


def is_held(allocation: memory.Allocation | None, context: Context) -> bool:
    """A reset of the context takes it away."""
    return allocation in context.possessions


def release(allocation: memory.Allocation) -> None:
    if is_held(allocation, allocation.context):
        allocation.context.wait_until_idle()
        allocation.destroy()


def copy(stream: Stream, target: int, source: int, size: int) -> None:
    """Between the host and the device. It has ended when this returns."""
    transfers.copy((target, 0, 0), (source, 0, 0), (size, 1, 1), Way.DEFAULT).run(stream)
