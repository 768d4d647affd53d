"""The devices that the application sees, found at its first call that needs one."""

from _thread import RLock
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import takewhile
from typing import TypeVar, cast

from runtime import libc
from runtime.backends import contract, image_limits, registry
from runtime.backends.attributes import Attribute
from runtime.core import memory
from runtime.core.capability import choose_capability
from runtime.core.contexts import Context
from runtime.core.pools import Pool
from runtime.messages import say_once
from runtime.status import CudaError, Status, require

PRIORITIES = 0, -5
"""The least and the greatest. CUDA calls them hints, and no back end acts on them."""

T = TypeVar("T")
_lock = RLock()


class Device:
    def __init__(
        self,
        ordinal: int,
        description: contract.Description,
        capability: int,
        open_backend: Callable[[], contract.Device],
    ) -> None:
        self.ordinal = ordinal
        self.description = description
        self.capability = capability
        self.attributes: dict[int, int] = {
            **image_limits.ATTRIBUTES,
            Attribute.COMPUTE_CAPABILITY_MAJOR: capability // 10,
            Attribute.COMPUTE_CAPABILITY_MINOR: capability % 10,
            Attribute.STREAM_PRIORITIES_SUPPORTED: 1,
            Attribute.MEMORY_POOLS_SUPPORTED: 1,
            Attribute.MEM_SYNC_DOMAIN_COUNT: 1,
        }
        self.attributes.update(description.attributes.items())
        self.primary = Context(self, primary=True)
        self.contexts = {self.primary}
        self.pool = self.default_pool = Pool(self)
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
        memory.catch_up()
        return self.description.memory_bytes - self._backend.free_bytes() if self._backend else 0

    @property
    def bus_id(self) -> str:
        parts = Attribute.PCI_DOMAIN_ID, Attribute.PCI_BUS_ID, Attribute.PCI_DEVICE_ID
        return "{:04X}:{:02X}:{:02X}.0".format(*(self.attributes.get(part, 0) for part in parts))

    def trim_pools(self, urgently: bool = False) -> None:
        """An urgent trim waits for the work that holds freed memory, and leaves the pools none."""
        for pool in Pool.all():
            if pool.device is self:
                pool.trim(0 if urgently else pool.release_threshold, wait=urgently)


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


SYSTEM = System()


def _find_devices(capability: int) -> list[Device]:
    backend, descriptions = registry.choose(libc.setting("ZLUDA_BACKEND") or "auto")
    count = len(descriptions)
    return [
        Device(ordinal, descriptions[index], capability, partial(_open, backend, index))
        for ordinal, index in enumerate(range(count) if backend.selects else _visible(count))
    ]


def _open(backend: contract.Backend, index: int) -> contract.Device:
    if backend.name == "cpu" or not libc.setting("ZLUDA_VERIFY"):
        return backend.open(index)
    from runtime.verification.device import VerifiedDevice

    return cast(contract.Device, VerifiedDevice(backend.open(index)))


def _visible(count: int) -> Iterable[int]:
    """CUDA reads the list as far as the first entry that names no device."""
    listed = libc.setting("CUDA_VISIBLE_DEVICES")
    if listed is None:
        return range(count)
    names = [str(index) for index in range(count)]
    entries = (entry.strip() for entry in listed.split(","))
    return dict.fromkeys(map(int, takewhile(names.__contains__, entries)))


def _or_no_device(attempt: Callable[[], T]) -> T:
    try:
        return attempt()
    except contract.Unavailable as reason:
        say_once(str(reason))
        raise CudaError(Status.NO_DEVICE) from None
