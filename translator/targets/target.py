"""What the pipeline asks of a target."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from runtime.kernel_record import CompiledKernel
from translator.ir import Kernel
from translator.targets.layout import check_memory

if TYPE_CHECKING:  # `zluda check` needs no LLVM, so targets import it only to make their machine.
    from translator.targets.machine import Machine


class Translation(ABC):
    """A kernel on its way to a binary. Making one runs the IR's passes, on the kernel itself."""

    alike: Sequence[int] = ()
    """The variants that would give the same binary."""

    @abstractmethod
    def optimised(self) -> str:
        """What the code generator is given, as text."""

    @abstractmethod
    def assembly(self) -> str: ...

    @abstractmethod
    def compile(self) -> CompiledKernel: ...


class ThroughLlvm(Translation):
    @abstractmethod
    def llvm(self) -> str: ...

    @abstractmethod
    def machine(self) -> "Machine": ...

    def optimised(self) -> str:
        return str(self.machine().optimise(self.llvm()))

    def assembly(self) -> str:
        return self.machine().assemble(self.llvm())


class Target(NamedTuple):
    translate: Callable[[Kernel, int], Translation]
    suffix: str
    """Of a file that holds a binary."""
    variants: Sequence[int] = (0,)
    """The forms of a kernel that launches may need, the usual one first."""
    check: Callable[[Kernel], None] = lambda kernel: check_memory(kernel.entry)
    """Refuses what `translate` would. All else that the front end accepts can be emitted."""
    usual: int = 1
    """How many of the variants cover nearly all launches."""
