"""What the kernel driver keeps for one process: its memory, its queues and its events."""

import errno
import itertools
import mmap
import os
import signal
import struct
import sys
import time

from tests.emulation.amdgpu import DeviceError
from tests.emulation.kfd.compute import ComputeQueue, gpu_clock
from tests.emulation.kfd.copy_engine import CopyQueue
from tests.emulation.kfd.events import Events
from tests.emulation.kfd.ioctls import IOCTLS, WITHOUT_EFFECT
from tests.emulation.kfd.topology import MEMORY_BYTES
from tests.emulation.memory import AddressSpace, Local, MemoryFault, Process, Remote

_VIDEO_MEMORY, _USER_POINTER = 1, 4
_COMPUTE_QUEUE = 2
_ACCESS, _ACCESS_IN_PLACE = 2, 3
_LOCAL_DATA_SHARE, _SCRATCH = 1 << 48, 2 << 48


class Client:
    def __init__(self, pid, gpus, exports):
        """`exports` is a list that all processes share."""
        self._exports = exports
        self.process = Process(pid)
        self._gpus = {gpu.identifier: gpu for gpu in gpus}
        self._spaces = {identifier: AddressSpace() for identifier in self._gpus}
        self._free_bytes = dict.fromkeys(self._gpus, MEMORY_BYTES)
        self._events = Events(self.process)
        self._handles = itertools.count(1)
        self._buffers = {}
        self._aliases = {}
        self._queues = {}

    def ioctl(self, request, address):
        """A generator that yields while the call waits, and returns its `errno`."""
        number = request & 0xFF
        if number not in IOCTLS:
            return 0 if number in WITHOUT_EFFECT else errno.EINVAL
        name, layout = IOCTLS[number]
        arguments = layout.read(self.process, address)
        arguments.end = address + layout.size
        try:
            yield from getattr(self if hasattr(self, name) else self._events, name)(arguments) or ()
        except MemoryError:
            return errno.ENOMEM
        except KeyError:
            return errno.EINVAL
        layout.write(self.process, address, arguments)
        return 0

    def advance(self):
        """Give each queue a turn. True if any of them had work."""
        busy = False
        for number, (gpu, turns) in list(self._queues.items()):
            try:
                busy |= next(turns)
            except (MemoryFault, DeviceError) as error:
                del self._queues[number]
                self._fail(gpu, error)
        return busy

    def _fail(self, gpu, error):
        if not self.process.is_running():
            return
        print(f"emulate: {self._gpus[gpu].target}: {error}", file=sys.stderr)
        if hasattr(error, "address"):
            self._events.report_fault(gpu, error.address)
        else:
            os.kill(self.process.pid, signal.SIGABRT)

    # What follows are the ioctls.

    def get_version(self, arguments):
        arguments.major, arguments.minor = 1, 15

    def get_apertures(self, arguments):
        arguments.count = len(self._gpus)
        limits = [
            edge for base in (_LOCAL_DATA_SHARE, _SCRATCH) for edge in (base, base + 2**32 - 1)
        ]
        rows = (struct.pack("7Q", *limits, 1 << 24, 2**47 - 1, gpu) for gpu in self._gpus)
        self.process.write(arguments.apertures, b"".join(rows))

    def get_clock_counters(self, arguments):
        arguments.gpu_clock = gpu_clock()
        arguments.cpu_clock = arguments.system_clock = time.monotonic_ns()
        arguments.frequency = 10**9

    def set_xnack_mode(self, arguments):
        arguments.enabled = 0

    def get_available_memory(self, arguments):
        arguments.available = self._free_bytes[arguments.gpu]

    def allocate(self, arguments):
        address, size, owner = arguments.address, arguments.size, None
        if arguments.flags & _VIDEO_MEMORY:
            if size > self._free_bytes[arguments.gpu]:
                raise MemoryError
            self._free_bytes[owner := arguments.gpu] -= size
            region = Local(address, size)
        else:
            origin = arguments.offset if arguments.flags & _USER_POINTER else address
            region = Remote(address, size, self.process, origin)
        arguments.handle, arguments.offset = next(self._handles), 0
        self._buffers[arguments.handle] = region, owner

    def free(self, arguments):
        region, owner = self._buffers.pop(arguments.handle)
        for space in self._spaces.values():
            space.remove(region)
        if owner:
            self._free_bytes[owner] += region.end - region.start

    def map(self, arguments):
        for space in self._listed_spaces(arguments):
            space.add(self._buffers[arguments.handle][0])

    def unmap(self, arguments):
        for space in self._listed_spaces(arguments):
            space.remove(self._buffers[arguments.handle][0])

    def map_again(self, arguments):
        space, place = list(self._spaces.values())[arguments.index], arguments.address
        if old := self._aliases.pop((space, place), None):
            space.remove(old)
        if arguments.accessible:
            region, _ = self._buffers[arguments.handle]
            self._aliases[space, place] = region.alias(place, arguments.size)
            space.add(self._aliases[space, place])

    def export_shared(self, arguments):
        arguments.name = len(self._exports)
        self._exports.append((self._buffers[arguments.handle][0], arguments.flags))

    def import_shared(self, arguments):
        region, arguments.flags = self._exports[arguments.name]
        # Without an offset to map it at, the runtime does not learn which GPU owns it.
        arguments.handle, arguments.offset = next(self._handles), mmap.PAGESIZE
        alias = region.alias(arguments.address, region.end - region.start)
        self._buffers[arguments.handle] = alias, None

    def share_range(self, arguments):
        """Shared virtual memory: the GPU sees ordinary pages at their own addresses."""
        attributes = self.process.read(arguments.end, 8 * arguments.attribute_count)
        for kind, gpu in struct.iter_unpack("2I", attributes):
            if kind in (_ACCESS, _ACCESS_IN_PLACE) and not arguments.is_query:
                start = arguments.address
                self._spaces[gpu].add(Remote(start, arguments.size, self.process, start))

    def create_queue(self, arguments):
        kind = ComputeQueue if arguments.kind == _COMPUTE_QUEUE else CopyQueue
        gpu = arguments.gpu
        queue = kind(self._gpus[gpu].target, self._spaces[gpu], self._events.interrupt, arguments)
        arguments.queue = next(each for each in itertools.count() if each not in self._queues)
        arguments.doorbell = 8 * arguments.queue
        self._queues[arguments.queue] = gpu, queue.run()

    def destroy_queue(self, arguments):
        self._queues.pop(arguments.queue, None)

    def _listed_spaces(self, arguments):
        arguments.done_count = arguments.gpu_count
        listed = self.process.read(arguments.gpus, 4 * arguments.gpu_count)
        return [self._spaces[gpu] for (gpu,) in struct.iter_unpack("I", listed)]
