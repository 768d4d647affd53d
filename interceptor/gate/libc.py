"""The parts of the C library that the gate uses."""

from runtime.native import Extern, Record, i16, i32, record

RTLD_NOW, RTLD_NOLOAD = 0x2, 0x4
RTLD_DEFAULT, RTLD_NEXT = 0, -1
LM_ID_BASE = 0
STANDARD_ERROR = 2

calloc = Extern("calloc")
close = Extern("close", i32)
dl_iterate_phdr = Extern("dl_iterate_phdr", i32)
dladdr = Extern("dladdr", i32)
dlerror = Extern("dlerror")
dlmopen = Extern("dlmopen")
"""With `LM_ID_BASE` this is `dlopen`, but not the gate's own."""
dlsym = Extern("dlsym")
dprintf = Extern("dprintf", i32)
environ = Extern("environ")
errno_location = Extern("__errno_location")
fcntl = Extern("fcntl", i32)
free = Extern("free")
getpid = Extern("getpid", i32)
gettid = Extern("gettid", i32)
kill = Extern("kill", i32)
poll = Extern("poll", i32)
prctl = Extern("prctl", i32)
pthread_self = Extern("pthread_self")
pthread_sigmask = Extern("pthread_sigmask", i32)
read = Extern("read")
realloc = Extern("realloc")
send = Extern("send")
snprintf = Extern("snprintf", i32)
socketpair = Extern("socketpair", i32)
sscanf = Extern("sscanf", i32)
stpcpy = Extern("stpcpy")
strcmp = Extern("strcmp", i32)
strdup = Extern("strdup")
strlen = Extern("strlen")
strncmp = Extern("strncmp", i32)
strstr = Extern("strstr")
usleep = Extern("usleep", i32)


@record
class PollRequest(Record):
    descriptor: i32
    wanted: i16
    happened: i16


@record
class AddressInfo(Record):
    path: int
    base: int
    symbol_name: int
    symbol_address: int
