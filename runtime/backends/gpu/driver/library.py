"""The vendor's library, as Python calls it. Needs no native code."""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Sequence

from runtime import libc
from runtime.backends.attributes import Attribute
from runtime.backends.contract import Description, Unavailable
from runtime.backends.gpu.driver.table import Call, Table
from runtime.backends.gpu.launches import Program
from runtime.backends.gpu.vendor import FEATURES, Function, signals_blocked
from runtime.messages import say_once
from runtime.native import Word
from runtime.status import CudaError, Status

_START_THREADS = Call.INITIALIZE, Call.CREATE_STREAM
_EXPECTED_ERRORS = Status.OUT_OF_MEMORY, Status.UNLOADING, Status.ALREADY_REGISTERED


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

    @abstractmethod
    def attributes(self, ordinal: int) -> dict[Attribute, int]: ...

    @abstractmethod
    def resident_blocks(self, program: Program, threads: int, shared: int) -> int:
        """On each multiprocessor. `shared` is the dynamic and the static memory together."""

    def allow_shared_memory(self, function: int, size: int) -> None:  # noqa: B027
        """Let a function be launched with so much of it."""

    def attempt(self, call: Call, *arguments: Word) -> int:
        if self.gone:
            return Status.UNLOADING
        if call in _START_THREADS:
            with signals_blocked():
                return self.functions[call](*arguments)
        return self.functions[call](*arguments)

    def call(self, call: Call, *arguments: Word) -> None:
        self.check(call, self.attempt(call, *arguments))

    def check(self, call: Call, error: int) -> None:
        if error:
            if error not in _EXPECTED_ERRORS:
                say_once(f"{self.table.names[call]} failed: {self.name_error(error)}")
            raise CudaError(min(error, Status.UNKNOWN))  # Up to there, the numbers are CUDA's.

    def get(self, call: Call, *arguments: Word) -> int:
        """The result of a function that writes a handle, a size or a count first."""
        result = ctypes.c_int64()
        self.call(call, ctypes.addressof(result), *arguments)
        return result.value

    def describe(self, ordinal: int, target: str, ordinals: Sequence[int]) -> Description:
        """`ordinals` are those of all the back end's devices."""
        name, uuid = ctypes.create_string_buffer(256), ctypes.create_string_buffer(16)
        self.call(Call.GET_NAME, ctypes.addressof(name), len(name), ordinal)
        self.call(Call.GET_UUID, ctypes.addressof(uuid), ordinal)
        title = libc.text_at(ctypes.addressof(name)) or target
        memory_bytes = self.get(Call.GET_TOTAL_MEMORY, ordinal)
        attributes = {**FEATURES, **self.attributes(ordinal)}
        driver = f"{self.table.vendor} {self.get(Call.GET_VERSION)}"
        peers = frozenset(
            index
            for index, other in enumerate(ordinals)
            if other != ordinal and self.get(Call.CAN_ACCESS_PEER, ordinal, other)
        )
        return Description(title, uuid.raw, memory_bytes, target, attributes, driver, peers)
