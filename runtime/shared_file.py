"""A file in memory that the user's other processes can open, for as long as this one lives."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager

from runtime import libc
from runtime.messages import say_once
from runtime.status import CudaError, Status, require

NAME = struct.Struct("iiQQ")
"""A process and its descriptor, and the device and the inode that they must still lead to."""


class SharedFile:
    """It has no path, so nothing is left behind. Pages cost memory only once they are used."""

    def __init__(self, title: str) -> None:
        self.descriptor = os.memfd_create(title)
        status = os.fstat(self.descriptor)
        self.name = NAME.pack(os.getpid(), self.descriptor, status.st_dev, status.st_ino)

    def grow(self, size: int) -> None:
        """Callers must take turns."""
        if os.fstat(self.descriptor).st_size < size:
            os.ftruncate(self.descriptor, size)


@contextmanager
def opened(name: bytes) -> Iterator[int]:
    """A descriptor for the file of that `SharedFile.name`."""
    process, number, *identity = NAME.unpack(name)
    path = f"/proc/{process}/fd/{number}"
    try:
        status = os.stat(path)
        require([status.st_dev, status.st_ino] == identity)
        descriptor = os.open(path, os.O_RDWR)
    except OSError as error:
        if process > 0:
            say_once(
                f"cannot open what process {process} has shared: {error.strerror}\n"
                "  help: it must still run, as the same user and in the same PID namespace"
            )
        raise CudaError(Status.INVALID_VALUE) from None
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def has_title(descriptor: int, title: str) -> bool:
    """Whether it leads to a file in memory that was made with that title."""
    try:
        return os.readlink(f"/proc/self/fd/{descriptor}").startswith(f"/memfd:{title}")
    except OSError:
        return False


def map_shared(descriptor: int, position: int, size: int, start: int = 0) -> int:
    """Map part of a file for reading and writing: over what is at `start`, or else anywhere."""
    require(0 <= position <= os.fstat(descriptor).st_size - size)
    flags = libc.MAP_SHARED | (libc.MAP_FIXED if start else 0)
    start = libc.mmap(start, size, libc.PROT_READ | libc.PROT_WRITE, flags, descriptor, position)
    require(start != libc.MAP_FAILED, Status.OUT_OF_MEMORY)
    return start
