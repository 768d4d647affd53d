"""Level Zero's loader, as Python calls it."""

import ctypes
from functools import cache

from runtime.backends.gpu.vendor import Function, open_library
from runtime.backends.level_zero import system
from runtime.backends.level_zero.api import Call, Result
from runtime.backends.level_zero.state import status_of
from runtime.messages import say_once
from runtime.native import Word, address
from runtime.status import CudaError, Status


class Loader:
    def __init__(self, handle: int) -> None:
        self.functions = {call: Function(handle, call.symbol) for call in Call}
        self.gone = ctypes.c_bool()
        """The process is exiting, and the loader's destructors may have run."""
        for function in self.functions.values():
            try:
                function.address()
            except LookupError:
                problem = f"the Level Zero loader is too old: it lacks {function.symbol}"
                raise system.explain_absence(problem, system.INSTALL) from None

    def attempt(self, call: Call, *arguments: Word) -> int:
        """Gives a `Result`. Unlike the other methods, it needs no native code."""
        return Result.ERROR_UNINITIALIZED if self.gone else self.functions[call](*arguments)

    def call(self, call: Call, *arguments: Word) -> None:
        if result := self.attempt(call, *arguments):
            status = Status.UNLOADING if self.gone else status_of(result)
            if status not in (Status.OUT_OF_MEMORY, Status.UNLOADING):
                say_once(f"{call.symbol} failed: {name_result(result)}")
            raise CudaError(status)

    def get(self, call: Call, *arguments: Word) -> int:
        """The result of a function that writes a handle or an address last."""
        result = ctypes.c_int64()
        self.call(call, *arguments, address(result))
        return result.value


@cache
def open_loader() -> Loader:
    try:
        return Loader(open_library(system.LOADER.encode()))
    except OSError as error:
        missing = str(error).startswith(f"{system.LOADER}: cannot open shared object file")
        problem = "Level Zero is not installed" if missing else f"cannot load Level Zero: {error}"
        raise system.explain_absence(problem, system.INSTALL) from None


def name_result(result: int) -> str:
    return next((f"ZE_RESULT_{known.name}" for known in Result if known == result), hex(result))
