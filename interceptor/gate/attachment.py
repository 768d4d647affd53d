"""Has Frida attach before NVIDIA's code can run: at start-up, or just before the first `dlopen`.

Frida cannot attach while the loader's lock is held, so waiting to see what gets loaded is too late.
"""

from typing import Annotated

from interceptor.gate import entries, environment, helpers, modules
from interceptor.helper import ATTACHED
from runtime import libc
from runtime.concurrency import SignalSet
from runtime.native import (
    Array,
    Record,
    Routine,
    address,
    atomic_add,
    atomic_compare_exchange,
    atomic_exchange,
    atomic_load,
    atomic_store,
    i32,
    load,
    local,
    native,
    record,
    sizeof,
    static,
    store,
    u8,
)

_NO_ANSWER = b"cannot take over CUDA calls: the attacher did not start, or did not answer in time"
_PATIENCE_MS = 20_000
_SETTLED = -1
# Blocking SIGILL, SIGTRAP, SIGBUS, SIGFPE or SIGSEGV would make the kernel drop their handlers.
_ASYNCHRONOUS_SIGNALS = ~sum(1 << (number - 1) for number in (4, 5, 7, 8, 11))
_EVERY_MODULE = 0


@record
class _Refusal(Record):
    """A module whose cudart is still NVIDIA's own, and the message that says why."""

    base: int
    message: int
    next: int


@record
class _State(Record):
    attaching: int
    """The id of the process that is attaching, which a forked child does not wait for."""
    refusals: int
    next_dlopen: int


@record
class _Digits(Record):
    text: Annotated[Array[u8], 16]


@record
class _Count(Record):
    value: i32


_STATE = static(_State, "zluda.attachment")


@native
def enter_process(count: i32, values: int, variables: int) -> None:
    """The preloaded gate's initializer, which runs before even libc's."""
    entries.prepare()
    environment.prepare()
    if modules.any_holds_cuda():
        arguments = local(modules.Arguments)
        arguments.count, arguments.values, arguments.environment = count, values, variables
        modules.initialize_libc(arguments)
        _attach_once(True)
        _explain_refusal(_EVERY_MODULE)
        store(i32, libc.errno_location(), 0)


@native
def refuse(base: int, message: int) -> None:
    """Keep the module at `base` from loading a driver, and say `message` when it tries."""
    refusal = _Refusal.at(libc.calloc(1, sizeof(_Refusal)))
    refusal.base, refusal.message, refusal.next = base, libc.strdup(message), _STATE.refusals
    atomic_store(_STATE.refusals, address(refusal))


@native
def _explain_refusal(base: int) -> bool:
    following = atomic_load(_STATE.refusals)
    while following != 0:
        refusal = _Refusal.at(following)
        if refusal.base in (base, _EVERY_MODULE):
            message = atomic_exchange(refusal.message, 0)
            if message != 0:
                libc.dprintf(libc.STANDARD_ERROR, b"zluda: %s\n", message)
            return True
        following = refusal.next
    return False


@native
def begin_attaching() -> i32:
    """Whether the caller is the one who must put the agent in place, and then `end_attaching`."""
    while True:
        owner = atomic_load(_STATE.attaching)
        if owner == _SETTLED:
            return 0
        if owner == libc.getpid():
            libc.usleep(1000)
        elif atomic_compare_exchange(_STATE.attaching, owner, libc.getpid()) == owner:
            return 1


@native
def end_attaching() -> None:
    atomic_store(_STATE.attaching, _SETTLED)


@native
def _attach_once(boots_meanwhile: bool) -> None:
    if begin_attaching():
        _attach(boots_meanwhile)
        end_attaching()


@native
def _attach(boots_meanwhile: bool) -> None:
    attacher, thread, ended = local(helpers.Helper), local(_Digits), local(_Count)
    libc.snprintf(thread, sizeof(_Digits), b"%d", libc.gettid())
    helpers.begin(attacher, address(b"attach"), address(thread))
    if boots_meanwhile:  # The attacher takes about as long to get ready.
        entries.boot()
    # Frida's threads inherit this mask, so they never take a signal meant for the application.
    blocked, before = local(SignalSet), local(SignalSet)
    blocked.words[0] = _ASYNCHRONOUS_SIGNALS
    libc.pthread_sigmask(libc.SIG_BLOCK, blocked, before)
    answer = helpers.finish(attacher, True, _PATIENCE_MS)
    if load(u8, answer) == 0:
        refuse(_EVERY_MODULE, address(_NO_ANSWER))
    elif libc.sscanf(answer, ATTACHED, ended) == 1:
        _forget_threads(ended.value)
    else:
        refuse(_EVERY_MODULE, answer)
    libc.free(answer)
    libc.pthread_sigmask(libc.SIG_SETMASK, before, 0)


@native
def _forget_threads(count: i32) -> None:
    """glibc did not see them end, and calls `exit` when the last thread that it knows of does."""
    known = libc.dlsym(libc.RTLD_DEFAULT, b"__nptl_nthreads")
    if known != 0:
        atomic_add(_Count.at(known).value, -count)


@native
def _before_dlopen(path: int, flags: i32, caller: int) -> int:
    """Gives the function that should handle this call."""
    if _STATE.next_dlopen == 0:
        _STATE.next_dlopen = libc.dlsym(libc.RTLD_NEXT, b"dlopen")
    if path == 0 or flags & libc.RTLD_NOLOAD or entries.BOOT.thread == libc.pthread_self():
        return _STATE.next_dlopen
    if atomic_load(_STATE.attaching) != _SETTLED and not _is_frida(caller):
        saved_errno = load(i32, libc.errno_location())
        _attach_once(False)
        store(i32, libc.errno_location(), saved_errno)
    if _STATE.refusals != 0 and libc.strstr(path, b"libcuda.so") != 0 and _is_refused(caller):
        return address(_find_no_driver)
    return _STATE.next_dlopen


@native
def _is_frida(caller: int) -> bool:
    """Its agent must not wait for itself. No other module has come from a descriptor so far."""
    module = local(libc.AddressInfo)
    return libc.dladdr(caller, module) != 0 and libc.strstr(module.file, b"/proc/self/fd/") != 0


@native
def _is_refused(caller: int) -> bool:
    module = local(libc.AddressInfo)
    if libc.dladdr(caller, module) == 0:
        return False
    return modules.holds_cuda(module.base) != 0 and _explain_refusal(module.base)


@native
def _find_no_driver() -> int:
    """cudart then answers every call with cudaErrorInsufficientDriver."""
    return libc.dlmopen(libc.LM_ID_BASE, b"/dev/null/libcuda.so.1", libc.RTLD_NOW)


# A jump, not a call: the loader takes RUNPATH and $ORIGIN from the module that it will return to.
DLOPEN = Routine(
    "dlopen",
    """
    mov (%rsp), %rdx
    push %rdi
    push %rsi
    push %rsi
    call {before}
    pop %rsi
    pop %rsi
    pop %rdi
    jmp *%rax
    """,
    before=_before_dlopen,
)
