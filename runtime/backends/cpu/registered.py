"""The host memory outside the arena that kernels have been allowed to use."""

from _thread import allocate_lock

from runtime.native import Record, address, atomic_load, live, native, record, static, u64


@record
class HostRange(Record):
    """Workers walk the list without a lock, so a range is emptied but never unlinked."""

    start: u64
    size: u64
    next: int
    writable: bool


_HEAD = static(HostRange, "runtime.backends.cpu.registered.head")
_lock = allocate_lock()
_in_use: dict[int, HostRange] = {}
_emptied: list[HostRange] = []


@native
def is_registered(start: u64, size: u64, writing: bool) -> bool:
    link = atomic_load(_HEAD.next)
    while link:
        allowed = HostRange.at(link)
        room = atomic_load(allowed.size)
        if size <= room and start - allowed.start <= room - size:
            return allowed.writable or not writing
        link = allowed.next
    return False


def allow(start: int, size: int, writable: bool = True) -> None:
    with _lock:
        allowed = _emptied.pop() if _emptied else _link()
        allowed.writable = writable
        # Whole words, since an atomic on 16 bits exchanges the word around them.
        allowed.start = start & -4
        allowed.size = (start + size + 3 & -4) - allowed.start
        _in_use[start] = allowed


def forbid(start: int) -> None:
    with _lock:
        if allowed := _in_use.pop(start, None):
            allowed.size = 0
            _emptied.append(allowed)


def _link() -> HostRange:
    head = live(_HEAD)
    added = HostRange(next=head.next)
    head.next = address(added)
    return added
