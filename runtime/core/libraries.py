"""Device code apart from any context. It becomes a module in each context that uses it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from runtime import translation
from runtime.core.functions import Function
from runtime.core.handles import Handled
from runtime.core.modules import Module, Variables
from runtime.status import CudaError, Status

if TYPE_CHECKING:
    from runtime.core.contexts import Context


class Library(Handled):
    def __init__(self, read: Callable[[], translation.Image]) -> None:
        """Nothing is read until it is needed: programs carry far more than they run."""
        super().__init__()
        self.read = read
        self.managed: Variables = {}
        self.kernels: dict[str, Kernel] = {}
        self._code: translation.Module | None = None
        self._modules: dict[Context, Module] = {}

    def code(self, capability: int) -> translation.Module:
        self._code = self._code or Module.translator.load(self.read(), capability)
        return self._code

    def module(self, context: Context) -> Module:
        code = self.code(context.device.capability)
        with context.lock:
            module = self._modules.get(context)
            if module is None or not module.alive:
                module = self._modules[context] = Module(context, code, self.managed)
            return module

    def kernel(self, name: str, capability: int) -> Kernel:
        if name not in self.code(capability).kernels:
            raise CudaError(Status.NOT_FOUND)
        if name not in self.kernels:
            self.kernels[name] = Kernel(self, name)
        return self.kernels[name]

    def destroy(self) -> None:
        self.retire()
        for module in self._live_modules():
            module.context.wait_until_idle()
        self.release()

    def retire(self) -> None:
        """Make its names invalid. The work that was submitted goes on."""
        super().destroy()
        for kernel in self.kernels.values():
            kernel.destroy()
        for module in self._live_modules():
            module.disown()

    def release(self) -> bool:
        """Free a retired library's memory, unless work may still be using it."""
        modules = self._live_modules()
        if not all(module.context.is_idle() for module in modules):
            return False
        for module in modules:
            module.destroy()
        for allocation in self.managed.values():
            allocation.destroy()
        return True

    def _live_modules(self) -> list[Module]:
        return [module for module in self._modules.values() if module.alive]


class Kernel(Handled):
    def __init__(self, library: Library, name: str, handle: int = 0) -> None:
        super().__init__(handle)
        self.library = library
        self.name = name
        self._last: Function | None = None

    def function(self, context: Context) -> Function:
        function = self._last
        if not function or function.context is not context or not function.alive:
            function = self.library.module(context).function(self.name)
            function.publish(self.handle)
            self._last = function
        return function
