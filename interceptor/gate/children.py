"""Stands in front of the C library's ways to start a program, so that children keep the gate.

Those functions do not call one another by name, so each needs a stand-in of its own.
"""

from typing import Annotated

from interceptor.gate.environment import Copy, length, mend, needs_mending, remember_settings
from runtime import libc
from runtime.native import (
    Array,
    Record,
    Routine,
    address,
    call,
    i32,
    load,
    local,
    native,
    offset,
    record,
    sizeof,
    static,
    store,
    u64,
)


@record
class _Next(Record):
    """The functions that ours stand in front of."""

    execve: int
    execvpe: int
    fexecve: int
    posix_spawn: int
    posix_spawnp: int
    popen: int
    system: int


@record
class _Call(Record):
    """A call that is being passed on."""

    function: int
    arguments: Annotated[Array[int], 6]


_NEXT = static(_Next, "zluda.next")


@native
def prepare(environment: int) -> None:
    """Done ahead, because the child of `vfork` must not take the loader's lock either."""
    _NEXT.execve = libc.dlsym(libc.RTLD_NEXT, b"execve")
    _NEXT.execvpe = libc.dlsym(libc.RTLD_NEXT, b"execvpe")
    _NEXT.fexecve = libc.dlsym(libc.RTLD_NEXT, b"fexecve")
    _NEXT.posix_spawn = libc.dlsym(libc.RTLD_NEXT, b"posix_spawn")
    _NEXT.posix_spawnp = libc.dlsym(libc.RTLD_NEXT, b"posix_spawnp")
    _NEXT.popen = libc.dlsym(libc.RTLD_NEXT, b"popen")
    _NEXT.system = libc.dlsym(libc.RTLD_NEXT, b"system")
    remember_settings(environment)


@native
def _pass_on(request: _Call, position: int) -> int:
    """The argument at `position` is an environment."""
    if needs_mending(request.arguments[position]):
        return _pass_on_mended(request, position)
    return _make(request)


@native
def _pass_on_mended(request: _Call, position: int) -> int:
    copy = local(Copy)
    mend(request.arguments[position], copy)
    request.arguments[position] = address(copy.entries)
    return _make(request)


@native
def _make(request: _Call) -> int:
    given = request.arguments
    return call(request.function, given[0], given[1], given[2], given[3], given[4], given[5])


@native
def _mend_own() -> None:
    """For `system` and `popen`, which can be given no other environment."""
    if needs_mending(_own()):
        copy = Copy.at(libc.calloc(1, sizeof(Copy)))
        mend(_own(), copy)
        store(u64, address(libc.environ), address(copy.entries))


@native
def _own() -> int:
    return load(u64, address(libc.environ))


@native
def _execv(path: int, arguments: int) -> i32:
    return EXECVE(path, arguments, _own())


@native
def _execvp(name: int, arguments: int) -> i32:
    return EXECVPE(name, arguments, _own())


@native
def _execle(path: int, arguments: int) -> i32:
    return EXECVE(path, arguments, load(u64, arguments + 8 * length(arguments) + 8))


def _with_environment(name: str, position: int) -> Routine:
    """Lays the call out as a `_Call`."""
    text = """
    .irp register, r9, r8, rcx, rdx, rsi, rdi
    push %\\register
    .endr
    push {next} + {offset}(%rip)
    mov %rsp, %rdi
    mov ${position}, %esi
    call {pass_on}
    add $56, %rsp
    ret
    """
    where = offset(_Next, name)
    return Routine(name, text, next=_NEXT, offset=where, position=position, pass_on=_pass_on)


def _with_list(name: str, with_array: object) -> Routine:
    """Puts the arguments that came in registers just below those that came on the stack."""
    text = """
    pop %rax
    .irp register, r9, r8, rcx, rdx, rsi
    push %\\register
    .endr
    mov %rsp, %rsi
    push %rax
    call {with_array}
    pop %rcx
    add $40, %rsp
    push %rcx
    ret
    """
    return Routine(name, text, with_array=with_array)


def _with_shell(name: str) -> Routine:
    text = """
    push %rdi
    push %rsi
    push %rsi
    call {mend}
    pop %rsi
    pop %rsi
    pop %rdi
    jmp *{next} + {offset}(%rip)
    """
    return Routine(name, text, mend=_mend_own, next=_NEXT, offset=offset(_Next, name))


EXECVE = _with_environment("execve", 2)
EXECVPE = _with_environment("execvpe", 2)
FEXECVE = _with_environment("fexecve", 2)
POSIX_SPAWN = _with_environment("posix_spawn", 5)
POSIX_SPAWNP = _with_environment("posix_spawnp", 5)
EXECV = Routine("execv", "jmp {ours}", ours=_execv)
EXECVP = Routine("execvp", "jmp {ours}", ours=_execvp)
EXECL = _with_list("execl", _execv)
EXECLP = _with_list("execlp", _execvp)
EXECLE = _with_list("execle", _execle)
POPEN = _with_shell("popen")
SYSTEM = _with_shell("system")
