"""Device code in one context: its variables, and its kernels as they are asked for."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, ClassVar

from runtime import translation
from runtime.backends.contract import Memory
from runtime.core import memory, transfers
from runtime.core.functions import Function
from runtime.core.handles import Handled
from runtime.core.transfer_rules import Way
from runtime.kernel_record import VariableRecord
from runtime.native import address
from runtime.status import CudaError, Status

if TYPE_CHECKING:
    from runtime.core.contexts import Context
    from runtime.core.references import Reference

Variables = dict[str, memory.Allocation]


class Module(Handled):
    translator: ClassVar[translation.Translator]

    def __init__(
        self, context: Context, code: translation.Module, managed: Variables | None = None
    ) -> None:
        """`managed` is where a library keeps the variables that all contexts share."""
        self.context = context
        self.code = code
        self.variables: Variables = dict(managed or {})
        self.references: dict[str, Reference] = {}
        self._own: list[memory.Allocation] = []
        self._functions: dict[str, Function] = {}
        added = [each for each in code.record.variables if each.name not in self.variables]
        for variable in added:
            self._allocate(variable, managed if variable.managed else None)
        for variable in added:
            self._initialize(variable)
        super().__init__()
        context.possessions[self] = None

    @property
    def constant_bytes(self) -> int:
        return sum(variable.size for variable in self.code.record.variables if variable.constant)

    def function(self, name: str) -> Function:
        with self.context.lock:
            if name not in self._functions:
                if name not in self.code.kernels:
                    raise CudaError(Status.NOT_FOUND)
                self._functions[name] = Function(self, self.code.kernels[name])
            return self._functions[name]

    def variable(self, name: str) -> memory.Allocation:
        if name not in self.variables:
            raise CudaError(Status.NOT_FOUND)
        return self.variables[name]

    def demangle(self, name: str) -> str:
        return self.translator.demangle(name)

    def disown(self) -> None:
        """Give up its kernels' aliases, which code that is loaded later may come to have."""
        for function in self._functions.values():
            function.unpublish()

    def destroy(self) -> None:
        """No kernel of it may be queued or running."""
        super().destroy()
        del self.context.possessions[self]
        for each in (*self._functions.values(), *self.references.values()):
            each.destroy()
        for allocation in self._own:
            allocation.destroy()

    def _allocate(self, variable: VariableRecord, shared: Variables | None) -> None:
        kind = Memory.MANAGED if variable.managed else Memory.DEVICE
        allocation = memory.allocate(
            self.context, max(variable.size, 1), kind, align=variable.align
        )
        allocation.freeable = False
        self.variables[variable.name] = allocation
        if shared is None:
            self._own.append(allocation)
        else:
            shared[variable.name] = allocation
            del self.context.possessions[allocation]

    def _initialize(self, variable: VariableRecord) -> None:
        value = bytearray(variable.initial)
        for offset, name, addend in variable.relocations:
            pointer = (self.variables[name].start + addend) % 2**64
            value = value.ljust(offset + 8, b"\0")
            value[offset : offset + 8] = pointer.to_bytes(8, "little")
        start, size = self.variables[variable.name].start, len(value)
        source = (ctypes.c_char * size).from_buffer(value)
        zeros = transfers.fill((start + size, 0, 0), 0, 1, (variable.size - size, 1, 1))
        rest = transfers.copy((start, 0, 0), (address(source), 0, 0), (size, 1, 1), Way.DEFAULT)
        zeros.run(self.context.loader)
        rest.run(self.context.loader)
