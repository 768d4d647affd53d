"""The devices that the application sees, found at its first call that needs one."""

from _thread import RLock
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import takewhile
from typing import TypeVar, cast

from runtime import libc
from runtime.backends import contract, image_limits, registry
from runtime.backends.attributes import Attribute
from runtime.core.capability import choose_capability
from runtime.core.contexts import Context
from runtime.core.graph_resources import GraphMemory
from runtime.core.pools import Pools
from runtime.core.records import DEVICES, MAX_DEVICES
from runtime.messages import say_once
from runtime.native import live
from runtime.status import CudaError, Status, require

PRIORITIES = 0, -5
"""The least and the greatest. CUDA calls them hints, and no back end acts on them."""

_FEATURES = (
    Attribute.STREAM_PRIORITIES_SUPPORTED,
    Attribute.MEMORY_POOLS_SUPPORTED,
    Attribute.HOST_MEMORY_POOLS_SUPPORTED,
    Attribute.HOST_NUMA_MEMORY_POOLS_SUPPORTED,
    Attribute.CAN_USE_64_BIT_STREAM_MEM_OPS,
    Attribute.CAN_USE_STREAM_WAIT_VALUE_NOR,
    Attribute.IPC_EVENT_SUPPORTED,
    Attribute.MEM_SYNC_DOMAIN_COUNT,
)
"""What the core gives every device."""

T = TypeVar("T")
_lock = RLock()


class Device:
    def __init__(
        self,
        ordinal: int,
        index: int,
        description: contract.Description,
        capability: int,
        open_backend: Callable[[], contract.Device],
    ) -> None:
        self.ordinal = ordinal
        self.index = index
        """Among the back end's devices, of which some may be hidden."""
        self.description = description
        self.capability = capability
        self.attributes: dict[int, int] = {
            **image_limits.ATTRIBUTES,
            Attribute.COMPUTE_CAPABILITY_MAJOR: capability // 10,
            Attribute.COMPUTE_CAPABILITY_MINOR: capability % 10,
            **dict.fromkeys(_FEATURES, 1),
        }
        self.attributes.update(description.attributes.items())
        self.primary = Context(self, primary=True)
        self.contexts = {self.primary}
        self.record = live(DEVICES).each[ordinal]
        self.record.primary = self.primary.handle
        for attribute, value in self.attributes.items():
            self.record.attributes[attribute] = value
        self.pools = Pools(self)
        self.graph_memory = GraphMemory()
        self._open_backend = open_backend
        self._backend: contract.Device | None = None

    @property
    def backend(self) -> contract.Device:
        """Opened on first use, so that a program that only asks questions starts no thread."""
        if self._backend is None:
            with _lock:
                self._backend = self._backend or _or_no_device(self._open_backend)
        return self._backend

    @property
    def used_bytes(self) -> int:
        return self.description.memory_bytes - self._backend.free_bytes() if self._backend else 0

    @property
    def bus_id(self) -> str:
        parts = Attribute.PCI_DOMAIN_ID, Attribute.PCI_BUS_ID, Attribute.PCI_DEVICE_ID
        return "{:04X}:{:02X}:{:02X}.0".format(*(self.attributes.get(part, 0) for part in parts))

    def can_free_at_once(self) -> bool:
        """A call that promises not to wait may give memory back only then."""
        return self.backend.frees_at_once or all(each.is_idle() for each in list(self.contexts))

    def can_reach(self, peer: "Device") -> bool:
        return peer.index in self.description.peers

    def trim(self, urgently: bool = False) -> None:
        """An urgent trim waits for the work that holds freed memory, and leaves the pools none."""
        for pool in list(self.pools.every):
            pool.trim(0 if urgently else pool.release_threshold, wait=urgently)
        self.trim_slabs(wait=urgently)

    def trim_slabs(self, wait: bool = False) -> None:
        for context in list(self.contexts):
            if context.active:
                context.slabs.reclaim(wait)
                context.slabs.trim(wholly=True, wait=wait)


class System:
    """All devices. There is one, `SYSTEM`."""

    def __init__(self) -> None:
        self.devices: Sequence[Device] = ()
        self.forked = False

    def initialize(self, lowest_targets: Callable[[], Iterable[int]]) -> None:
        require(not self.forked, Status.NOT_INITIALIZED)
        setting = libc.setting("ZLUDA_COMPUTE_CAPABILITY")
        capability = choose_capability(lowest_targets(), setting)
        with _lock:
            self.devices = self.devices or _or_no_device(partial(_find_devices, capability))
            live(DEVICES).count = len(self.devices)
        require(self.devices, Status.NO_DEVICE)

    @property
    def capability(self) -> int:
        """It is the same for every device."""
        return self.devices[0].capability

    def device(self, ordinal: int) -> Device:
        require(0 <= ordinal < len(self.devices), Status.INVALID_DEVICE)
        return self.devices[ordinal]

    def collect(self) -> None:
        """Print what kernels have left unsaid, without waiting for those that still run."""
        for device in self.devices:
            for context in list(device.contexts):
                if context.active and context.session.report.pending:
                    context.session.collect()

    def after_fork(self) -> None:
        """As on CUDA, a child can use no device if its parent had begun to."""
        for device in self.devices:
            self.forked = True
            for context in device.contexts:
                context.fail(Status.NOT_INITIALIZED)
        self.devices = ()
        live(DEVICES).count = 0


SYSTEM = System()


def _find_devices(capability: int) -> list[Device]:
    backend, descriptions = registry.choose(libc.setting("ZLUDA_BACKEND") or "auto")
    indexes = range(len(descriptions)) if backend.selects else _visible(descriptions)
    return [
        Device(ordinal, index, descriptions[index], capability, partial(_open, backend, index))
        for ordinal, index in enumerate(indexes[:MAX_DEVICES])
    ]


def _open(backend: contract.Backend, index: int) -> contract.Device:
    if backend.name == "cpu" or not libc.setting("ZLUDA_VERIFY"):
        return backend.open(index)
    from runtime.verification.device import VerifiedDevice

    return cast(contract.Device, VerifiedDevice(backend.open(index)))


def _visible(descriptions: Sequence[contract.Description]) -> Sequence[int]:
    """CUDA reads the list as far as the first entry that names no device."""
    listed = libc.setting("CUDA_VISIBLE_DEVICES")
    if listed is None:
        return range(len(descriptions))
    found: list[int] = []
    for entry in map(str.strip, listed.split(",")):
        named = [n for n, each in enumerate(descriptions) if _names(entry, n, each.uuid)]
        if len(named) != 1:
            break
        found += named
    require(len(set(found)) == len(found), Status.INVALID_DEVICE)
    return found


def _names(entry: str, index: int, uuid: bytes) -> bool:
    if entry.startswith("GPU-"):
        return uuid.hex().startswith(entry[4:].replace("-", "").lower())
    digits = "".join(takewhile(str.isdecimal, entry))
    return bool(digits) and int(digits) == index


def _or_no_device(attempt: Callable[[], T]) -> T:
    try:
        return attempt()
    except contract.Unavailable as reason:
        say_once(str(reason))
        raise CudaError(Status.NO_DEVICE) from None
