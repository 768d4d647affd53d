"""All that the core asks of a back end.

Device addresses, programs, queues and markers are integers that only the back end looks behind.
A queue is a non-blocking CUDA stream and a marker is a CUDA event; the core adds the rest of
CUDA's ordering. Methods may be called from any thread, and raise `CudaError`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, IntEnum
from typing import NamedTuple, Protocol

from runtime.backends.attributes import Attribute
from runtime.kernel_record import CompiledKernel
from runtime.native import Record, i32, record
from runtime.status import unsupported

VARIANTS = 18
"""How many forms of one kernel a back end may keep, for different shapes of block."""


@record
class Operations(Record):
    """The native functions on the hot path. None may need the GIL, and all are thread-safe."""

    submit: int
    """`i32 (queue, command)`: copies a `Command`, and gives a `Status`."""
    finish: int
    """`bool (queue, wait: bool)`: whether all that was submitted has ended."""
    reach: int
    """`bool (marker, wait: bool)`: whether its point has been reached."""
    variant: int
    """`int (launch)`: the form of a kernel that a `Launch` of this grid and block needs."""


@record
class Report(Record):
    """What a session's ended work has left for the host. The back end writes it."""

    fault: i32
    """The `Status` of the first kernel that failed. No later work runs."""
    pending: i32
    """There is something for `Session.collect` to print."""


class Memory(Enum):
    DEVICE = "device"
    PINNED = "pinned"
    MANAGED = "managed"
    REGISTERED = "registered"


class Access(IntEnum):
    NONE = 0
    READ = 1
    READ_WRITE = 3


class Description(NamedTuple):
    """What is known of a device without opening it."""

    name: str
    uuid: bytes
    memory_bytes: int
    target: str
    """The translator's name for its instruction set."""
    attributes: Mapping[Attribute, int]
    driver: str = ""
    """The vendor's software and its version, for bug reports."""
    peers: frozenset[int] = frozenset()
    """The indexes of the back end's other devices whose memory its kernels can use."""


class Unavailable(Exception):
    """A back end has no usable device. The text gives the cause and the way out."""


class Session(ABC):
    """The work of one CUDA context, which fails as a whole."""

    report: Report

    @abstractmethod
    def create_queue(self) -> int:
        """The queue lasts until the session closes."""

    @abstractmethod
    def collect(self) -> None:
        """Print what kernels have printed, and what is known of a fault."""

    @abstractmethod
    def resize_heap(self, size: int) -> None:
        """Set how much memory kernels can `malloc`."""

    def resize_stack(self, size: int) -> None:  # noqa: B027
        """Set how much stack a thread may need, where that is not plenty anyway."""

    def prepare(self, kernel: CompiledKernel) -> None:  # noqa: B027
        """Provide what a kernel needs of the session, before its first launch."""

    @abstractmethod
    def close(self) -> None:
        """Its queues have finished."""


class VirtualMemory(ABC):
    """Addresses and memory, made apart. Every size is a multiple of the granularity."""

    granularity: int

    @abstractmethod
    def reserve(self, size: int, align: int) -> int: ...

    @abstractmethod
    def unreserve(self, start: int) -> None: ...

    @abstractmethod
    def create(self, size: int) -> int: ...

    def create_shareable(self, size: int) -> int:
        """Like `create`, for memory that `export` takes."""
        raise unsupported("a shareable handle on this back end")

    def export(self, backing: int) -> int:
        """A new file descriptor, which is the caller's to close."""
        raise unsupported("a shareable handle on this back end")

    def adopt(self, descriptor: int) -> tuple[int, int]:
        """The backing and the size of what some process has exported."""
        raise unsupported("a shareable handle on this back end")

    @abstractmethod
    def release(self, backing: int, size: int) -> None: ...

    @abstractmethod
    def map(self, start: int, size: int, backing: int) -> None:
        """Without access, at first."""

    @abstractmethod
    def protect(self, start: int, size: int, access: Access) -> None: ...

    @abstractmethod
    def unmap(self, start: int, size: int) -> None: ...


class Naming(Protocol):
    def __call__(self, line: int = 0) -> str:
        """A kernel's name for people, with the place in the source of that line of its PTX."""


class Device(ABC):
    operations: Operations
    virtual: VirtualMemory
    packs_allocations = True
    """Whether the core may cut many small allocations out of one."""
    frees_at_once = False
    """Otherwise `free` may wait for all of the device's work, as the vendors' drivers do."""

    @abstractmethod
    def open_session(self) -> Session: ...

    @abstractmethod
    def free_bytes(self) -> int: ...

    @abstractmethod
    def allocate(self, size: int, kind: Memory, align: int) -> int:
        """Aligned to 512 bytes at least. The host sees pinned and managed memory at its address."""

    def allocate_visible(self, size: int, align: int) -> int:
        """Like device memory to kernels, but the host can use it while none is running."""
        return self.allocate(size, Memory.PINNED, align)

    @abstractmethod
    def free(self, address: int) -> None: ...

    def admit(self, peer: "Device") -> None:  # noqa: B027
        """Let its kernels use the memory of one of `Description.peers`. It may be told again."""

    def share(self, address: int, size: int) -> bytes:
        """Up to 1 KiB by which other processes can open a whole device allocation, until `free`."""
        raise unsupported("sharing memory between processes on this back end")

    def open_shared(self, handle: bytes) -> int:
        """The address of what another process's `share` has named."""
        raise unsupported("sharing memory between processes on this back end")

    def close_shared(self, address: int) -> None:  # noqa: B027
        """No work uses it any more."""

    @abstractmethod
    def register(self, address: int, size: int, writable: bool) -> int:
        """Let kernels use host memory. Gives the address at which they see it."""

    @abstractmethod
    def unregister(self, address: int) -> None: ...

    @abstractmethod
    def load(self, kernel: CompiledKernel, variables: Sequence[int], name: Naming) -> int:
        """Make a program of a kernel, given the addresses of its variables."""

    @abstractmethod
    def unload(self, program: int) -> None: ...

    def resident_blocks(self, program: int, threads: int, dynamic_shared: int) -> int:
        """How many blocks a multiprocessor holds, by limits that the attributes do not tell."""
        return 1 << 31

    @abstractmethod
    def create_marker(self, timed: bool) -> int: ...

    @abstractmethod
    def destroy_marker(self, marker: int) -> None:
        """Commands that name it may still be queued."""

    @abstractmethod
    def nanoseconds_between(self, start: int, end: int) -> int:
        """Both are timed markers that have been reached."""


class Backend(NamedTuple):
    name: str
    describe: Callable[[], Sequence[Description]]
    """Needs no native code, so that commands can call it. Raises `Unavailable`."""
    open: Callable[[int], Device]
    native: tuple[object, ...]
    """The roots of its part of the native library."""
    selects: bool = False
    """Its driver applies CUDA_VISIBLE_DEVICES itself."""
    stamp: Callable[[], str] = str
    """Changes with its devices and their driver, and loads neither. Empty if it has no device."""
