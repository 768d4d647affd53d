"""The vendor's library, as Python calls it. Needs no native code."""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Mapping

from runtime import libc
from runtime.backends.attributes import Attribute
from runtime.backends.contract import Description, Unavailable
from runtime.backends.gpu.driver.table import Call, Table
from runtime.messages import say_once
from runtime.native import Extern, Word, i32
from runtime.status import CudaError, Status

RTLD_NOW = 2

_dlerror = Extern("dlerror")
_dlmopen = Extern("dlmopen")
_EXPECTED_ERRORS = Status.OUT_OF_MEMORY, Status.UNLOADING, Status.ALREADY_REGISTERED
_FEATURES = (
    Attribute.CAN_MAP_HOST_MEMORY,
    Attribute.CONCURRENT_KERNELS,
    Attribute.GLOBAL_L1_CACHE_SUPPORTED,
    Attribute.GPU_OVERLAP,
    Attribute.HOST_REGISTER_SUPPORTED,
    Attribute.LOCAL_L1_CACHE_SUPPORTED,
    Attribute.MANAGED_MEMORY,
    Attribute.UNIFIED_ADDRESSING,
)


class Function(Extern):
    """A function of one library, whatever else in the process has its name."""

    def __init__(self, handle: int, symbol: str, result: object = i32) -> None:
        super().__init__(symbol, result)
        self._handle = handle

    def _library(self) -> int:
        return self._handle


class Library(ABC):
    """A vendor's subclass supplies what a table cannot say."""

    def __init__(self, table: Table, handle: int) -> None:
        self.table = table
        self.handle = handle
        self.functions = {call: Function(handle, name) for call, name in table.names.items()}
        self.gone = ctypes.c_bool()
        """The process is exiting, and the library's destructors may have run."""
        try:
            for function in self.functions.values():
                function.address()
        except LookupError:
            raise Unavailable(
                f"this {table.vendor} lacks {function.symbol}\n  help: install a later release"
            ) from None

    @abstractmethod
    def selector(self, ordinal: int) -> int:
        """What `SELECT` takes for that device."""

    @abstractmethod
    def name_error(self, error: int) -> str: ...

    def allow_shared_memory(self, function: int, size: int) -> None:  # noqa: B027
        """Let a function be launched with so much of it."""

    def attempt(self, call: Call, *arguments: Word) -> int:
        return Status.UNLOADING if self.gone else self.functions[call](*arguments)

    def call(self, call: Call, *arguments: Word) -> None:
        if error := self.attempt(call, *arguments):
            if error not in _EXPECTED_ERRORS:
                say_once(f"{self.table.names[call]} failed: {self.name_error(error)}")
            raise CudaError(min(error, Status.UNKNOWN))  # Up to there, the numbers are CUDA's.

    def get(self, call: Call, *arguments: Word) -> int:
        """The result of a function that writes a handle, a size or a count first."""
        result = ctypes.c_int64()
        self.call(call, ctypes.addressof(result), *arguments)
        return result.value

    def describe(self, ordinal: int, target: str, found: Mapping[Attribute, int]) -> Description:
        name, uuid = ctypes.create_string_buffer(256), ctypes.create_string_buffer(16)
        self.call(Call.GET_NAME, ctypes.addressof(name), len(name), ordinal)
        self.call(Call.GET_UUID, ctypes.addressof(uuid), ordinal)
        title = libc.text_at(ctypes.addressof(name)) or target
        memory_bytes = self.get(Call.GET_TOTAL_MEMORY, ordinal)
        attributes = {**dict.fromkeys(_FEATURES, 1), **found}
        driver = f"{self.table.vendor} {self.get(Call.GET_VERSION)}"
        return Description(title, uuid.raw, memory_bytes, target, attributes, driver)


def open_library(path: bytes) -> int:
    """Raises `OSError`. Unlike `dlopen`, this does not make the gate attach Frida."""
    _dlerror.address()  # A lookup would clear the error.
    if handle := _dlmopen(0, path, RTLD_NOW):
        return handle
    raise OSError(libc.text_at(_dlerror()))
