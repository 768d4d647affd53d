"""Has Frida attach before NVIDIA's code can run: at start-up, or just before the first `dlopen`.

Frida cannot attach while the loader's lock is held, so waiting to see what gets loaded is too late.
"""

from typing import Annotated

from interceptor.gate import children, entries, helpers, modules, patching, refusals, rescue
from interceptor.helper import ATTACHED
from runtime import libc
from runtime.concurrency import ASYNCHRONOUS_SIGNALS, SignalSet
from runtime.native import (
    Array,
    Record,
    Routine,
    address,
    atomic_compare_exchange,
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
_SETTLED = -1


@record
class _State(Record):
    attaching: int
    """The id of the process that is attaching, which a forked child does not wait for."""
    next_dlopen: int


@record
class _Digits(Record):
    text: Annotated[Array[u8], 16]


_STATE = static(_State, "zluda.attachment")


@native
def enter_process(count: i32, values: int, variables: int) -> None:
    """The preloaded gate's initializer, which runs before even libc's."""
    entries.prepare()
    children.prepare(variables)
    if modules.any_holds_cuda():
        arguments = local(modules.Arguments)
        arguments.count, arguments.values, arguments.environment = count, values, variables
        modules.initialize_libc(arguments)
        _attach_once(True)
        store(i32, libc.errno_location(), 0)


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
    attacher, thread, ended = local(helpers.Helper), local(_Digits), local(rescue.Count)
    libc.snprintf(thread, sizeof(_Digits), b"%d", libc.gettid())
    helpers.begin(attacher, address(b"attach"), address(thread))
    if boots_meanwhile:  # The attacher takes about as long to get ready.
        entries.boot()
    # Frida's threads inherit this mask, so they never take a signal meant for the application.
    blocked, before = local(SignalSet), local(SignalSet)
    blocked.words[0] = ASYNCHRONOUS_SIGNALS
    libc.pthread_sigmask(libc.SIG_BLOCK, blocked, before)
    answer = rescue.await_attacher(attacher)
    if libc.sscanf(answer, ATTACHED, ended) == 1:
        rescue.forget_threads(ended.value)
    else:
        # The refusal is left to a module that gives the gate no chance to patch it.
        refusals.refuse(refusals.EVERY_MODULE, answer if load(u8, answer) else address(_NO_ANSWER))
        patching.STATE.is_needed = True
    libc.free(answer)
    libc.pthread_sigmask(libc.SIG_SETMASK, before, 0)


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
    return address(refusals.find_no_driver) if refusals.bars(path, caller) else _STATE.next_dlopen


@native
def _is_frida(caller: int) -> bool:
    """Its agent must not wait for itself. No other module has come from a descriptor so far."""
    module = local(libc.AddressInfo)
    return libc.dladdr(caller, module) != 0 and libc.strstr(module.file, b"/proc/self/fd/") != 0


@native
def _sanitizer_options() -> int:
    """AddressSanitizer would refuse to follow the gate, and take the interpreter for a leak."""
    return address(b"verify_asan_link_order=0:detect_leaks=0")


SANITIZER_OPTIONS = Routine("__asan_default_options", "jmp {ours}", ours=_sanitizer_options)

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
