"""The kernels and variables that nvcc's start-up code announces, by their addresses in the host."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from runtime import libc, translation
from runtime.backends.contract import Memory
from runtime.core import memory
from runtime.core.devices import SYSTEM
from runtime.core.functions import Function
from runtime.core.libraries import Kernel, Library
from runtime.native import store, u64
from runtime.status import CudaError, Status, require

if TYPE_CHECKING:
    from runtime.core.contexts import Context

fatbins: dict[Fatbin, None] = {}
_retired: list[Fatbin] = []
"""They are released when more code arrives, which shows that the process is not ending."""
_variables: dict[int, tuple[Fatbin, str]] = {}


class Stub(Kernel):
    """A kernel whose handle is the address of the host function that launches it."""

    library: Fatbin

    def function(self, context: Context) -> Function:
        """Native code does not learn of a kernel that has to be prepared for each launch."""
        if not self.library.rebinders:
            return super().function(context)
        for rebind in list(self.library.rebinders.values()):
            rebind(context)
        return self.library.module(context).function(self.name)

    def destroy(self) -> None:
        self.withdraw()


class Fatbin(Library):
    """The device code of one source file, or of one device link."""

    def __init__(self, wrapper: int) -> None:
        super().__init__(lambda: translation.Image.at(wrapper, _file_holding(wrapper)))
        self.wrapper = wrapper
        self.rebinders: dict[int, Callable[[Context], None]] = {}
        """By the host's address of a texture reference, whose settings count at each launch."""
        self._shadows: list[int] = []
        self._managed_pointers: dict[int, str] = {}
        fatbins[self] = None
        if not SYSTEM.forked:
            _retired[:] = [fatbin for fatbin in _retired if not fatbin.release()]

    def add_kernel(self, stub: int, name: str) -> None:
        # The linker merges the stubs of a template that several files use; the first one serves.
        if Stub.find(stub) is None:
            self.kernels[name] = Stub(self, name, stub)

    def add_variable(self, shadow: int, name: str) -> None:
        if shadow not in _variables:
            _variables[shadow] = self, name
            self._shadows.append(shadow)

    def add_managed_variable(self, pointer: int, name: str) -> None:
        self._managed_pointers[pointer] = name

    def fill_managed_pointers(self, context: Context) -> None:
        module = self.module(context)
        for pointer, name in self._managed_pointers.items():
            store(u64, pointer, module.variable(name).start)

    def destroy(self) -> None:
        """Runs at `dlclose`, but also at exit, when other threads may still be launching."""
        if SYSTEM.forked:  # A lock that another thread held at the fork stays held.
            return
        del fatbins[self]
        for shadow in self._shadows:
            del _variables[shadow]
        self.retire()
        _retired.append(self)


def lowest_targets() -> Iterator[int]:
    for fatbin in list(fatbins):
        with suppress(translation.TranslationFailure):  # It is reported if it is ever used.
            yield translation.Image.at(fatbin.wrapper, "").lowest_target


def owner(shadow: int, refusal: Status) -> tuple[Fatbin, str]:
    require(shadow in _variables, refusal)
    return _variables[shadow]


def variable(context: Context, shadow: int) -> memory.Allocation:
    """The device variable that the host names by this address."""
    if shadow in _variables:
        fatbin, name = _variables[shadow]
        found = fatbin.module(context).variables.get(name)
    else:  # A managed variable has no shadow: the host uses its real address.
        found = memory.starting_at(shadow)
        found = found if found and found.kind is Memory.MANAGED else None
    if found is None or found.freeable:
        raise CudaError(Status.INVALID_SYMBOL)
    return found


def _file_holding(address: int) -> str:
    found = libc.AddressInfo()
    named = libc.dladdr(address, found) and found.file
    return os.path.basename(libc.text_at(found.file)) if named else "the program"
