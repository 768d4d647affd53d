"""What every GPU back end does alike with programs. A vendor's subclass does the rest."""

import struct
from abc import abstractmethod
from collections.abc import Callable, Sequence
from itertools import count

from runtime.backends import contract
from runtime.backends.attributes import Attribute
from runtime.backends.contract import Description, Memory
from runtime.backends.gpu.launches import Program
from runtime.kernel_record import CompiledKernel
from runtime.native import address


class Device(contract.Device):
    def __init__(self, description: Description) -> None:
        self.description = description
        self._numbers = count(1)
        self._programs: dict[int, tuple[Program, Callable[[], str]]] = {}

    @abstractmethod
    def read(self, start: int, size: int) -> bytes:
        """Device memory, as far as its allocation goes. It waits for no queue, nor does `write`."""

    @abstractmethod
    def write(self, start: int, data: bytes) -> None: ...

    @abstractmethod
    def load_binary(
        self, program: Program, kernel: CompiledKernel, name: Callable[[], str]
    ) -> None:
        """Set the program's handles."""

    @abstractmethod
    def unload_binary(self, program: Program) -> None: ...

    @abstractmethod
    def explain(self, error: int) -> str:
        """Words for one of the vendor's error codes."""

    def load(
        self, kernel: CompiledKernel, variables: Sequence[int], name: Callable[[], str]
    ) -> int:
        program = Program(shared_bytes=kernel.shared_bytes, number=next(self._numbers))
        program.processors = self.description.attributes[Attribute.MULTIPROCESSOR_COUNT]
        self.load_binary(program, kernel, name)
        if variables:
            table = struct.pack(f"{len(variables)}q", *variables)
            program.variables = self.allocate(len(table), Memory.DEVICE, 1)
            self.write(program.variables, table)
        self._programs[program.number] = program, name
        return address(program)

    def unload(self, program: int) -> None:
        loaded, _ = self._programs.pop(Program.at(program).number)
        self.unload_binary(loaded)
        if loaded.variables:
            self.free(loaded.variables)

    def kernel_name(self, number: int) -> str:
        return self._programs[number][1]() if number in self._programs else "(since unloaded)"
