"""The C library's functions that we call, from native code and from Python."""

import ctypes
import os

from runtime.native import Extern, Record, i32, record

PAGE = 4096
PROT_NONE, PROT_READ, PROT_WRITE, PROT_EXEC = 0, 1, 2, 4
MAP_SHARED, MAP_PRIVATE, MAP_FIXED, MAP_ANONYMOUS, MAP_NORESERVE = 0x1, 0x2, 0x10, 0x20, 0x4000
MAP_RESERVE = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE
MAP_FAILED = -1
MADV_HUGEPAGE, MADV_DONTDUMP = 14, 16
RTLD_NOW, RTLD_NOLOAD = 0x2, 0x4
RTLD_DEFAULT, RTLD_NEXT = 0, -1
LM_ID_BASE = 0
SIG_BLOCK, SIG_SETMASK = 0, 2
STANDARD_ERROR = 2
DUPLICATE_CLOSED_ON_EXEC = 1030

access = Extern("access", i32)
at_exit = Extern("__cxa_atexit", i32)
calloc = Extern("calloc")
clock_gettime = Extern("clock_gettime", i32)
clone = Extern("clone", i32)
close = Extern("close", i32)
dl_iterate_phdr = Extern("dl_iterate_phdr", i32)
dladdr = Extern("dladdr", i32)
dlerror = Extern("dlerror")
dlmopen = Extern("dlmopen")
"""With `LM_ID_BASE` this is `dlopen`, but not the gate's own."""
dlsym = Extern("dlsym")
dprintf = Extern("dprintf", i32)
dup2 = Extern("dup2", i32)
environ = Extern("environ")
errno_location = Extern("__errno_location")
fcntl = Extern("fcntl", i32)
fflush = Extern("fflush", i32)
free = Extern("free")
fwrite = Extern("fwrite")
getenv = Extern("getenv")
getpid = Extern("getpid", i32)
gettid = Extern("gettid", i32)
kill = Extern("kill", i32)
madvise = Extern("madvise", i32)
malloc = Extern("malloc")
memcpy = Extern("memcpy")
memmove = Extern("memmove")
memset = Extern("memset")
mmap = Extern("mmap")
mprotect = Extern("mprotect", i32)
mremap = Extern("mremap")
munmap = Extern("munmap", i32)
poll = Extern("poll", i32)
prctl = Extern("prctl", i32)
process_vm_readv = Extern("process_vm_readv")
pthread_attr_destroy = Extern("pthread_attr_destroy", i32)
pthread_attr_init = Extern("pthread_attr_init", i32)
pthread_attr_setstacksize = Extern("pthread_attr_setstacksize", i32)
pthread_create = Extern("pthread_create", i32)
pthread_getspecific = Extern("pthread_getspecific")
pthread_key_create = Extern("pthread_key_create", i32)
pthread_mutex_lock = Extern("pthread_mutex_lock", i32)
pthread_mutex_unlock = Extern("pthread_mutex_unlock", i32)
pthread_once = Extern("pthread_once", i32)
pthread_self = Extern("pthread_self")
pthread_setname_np = Extern("pthread_setname_np", i32)
pthread_setspecific = Extern("pthread_setspecific", i32)
pthread_sigmask = Extern("pthread_sigmask", i32)
raise_signal = Extern("raise", i32)
read = Extern("read")
realloc = Extern("realloc")
register_atfork = Extern("__register_atfork", i32)
sched_getcpu = Extern("sched_getcpu", i32)
sched_yield = Extern("sched_yield", i32)
sem_init = Extern("sem_init", i32)
sem_post = Extern("sem_post", i32)
sem_wait = Extern("sem_wait", i32)
send = Extern("send")
setsid = Extern("setsid", i32)
sigaction = Extern("sigaction", i32)
sigdelset = Extern("sigdelset", i32)
sigfillset = Extern("sigfillset", i32)
sigismember = Extern("sigismember", i32)
snprintf = Extern("snprintf", i32)
socketpair = Extern("socketpair", i32)
sscanf = Extern("sscanf", i32)
stdout = Extern("stdout")
strchrnul = Extern("strchrnul")
strcmp = Extern("strcmp", i32)
strdup = Extern("strdup")
strlen = Extern("strlen")
strncmp = Extern("strncmp", i32)
strstr = Extern("strstr")
strtol = Extern("strtol")
syscall = Extern("syscall")
usleep = Extern("usleep", i32)
waitpid = Extern("waitpid", i32)
wmemset = Extern("wmemset")


@record
class AddressInfo(Record):
    """`Dl_info`."""

    file: int
    base: int
    symbol: int
    symbol_address: int


@record
class _Vector(Record):
    """`struct iovec`."""

    start: int
    size: int


def setting(name: str) -> str | None:
    """An environment variable as it is now. `os.environ` misses the application's changes."""
    value = getenv(name.encode())
    return text_at(value) if value else None


def text_at(address: int) -> str:
    return os.fsdecode(ctypes.string_at(address))


def read_memory(start: int, size: int) -> bytes:
    """Less, or nothing, where memory is not mapped. A fault would take the interpreter with it."""
    data = ctypes.create_string_buffer(size)
    here, there = _Vector(ctypes.addressof(data), size), _Vector(start, size)
    count = process_vm_readv(os.getpid(), here, 1, there, 1, 0)
    return data.raw[: max(count, 0)]


def reserve(size: int, protection: int = PROT_READ | PROT_WRITE) -> int:
    """Zeroed pages that cost memory only once they are touched."""
    address = mmap(0, size, protection, MAP_RESERVE, -1, 0)
    if address == MAP_FAILED:
        raise MemoryError
    return address


def discard(start: int, size: int) -> None:
    """Give the pages back, but keep their addresses. Touching them faults."""
    mmap(start, size, PROT_NONE, MAP_RESERVE | MAP_FIXED, -1, 0)


def round_up(number: int, step: int) -> int:
    return -(-number // step) * step
