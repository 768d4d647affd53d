"""A handler for faults that stands in front of the application's, and passes its own on to it."""

from typing import Annotated

from runtime import libc
from runtime.concurrency import SignalSet
from runtime.native import Array, Record, call, i32, inline, local, record, u32

_SIG_IGN = 1
_SA_SIGINFO, _SA_ONSTACK, _SA_RESETHAND = 4, 0x08000000, 0x80000000


@record
class Action(Record):
    """`struct sigaction`."""

    handler: int
    blocked: SignalSet
    flags: u32
    restorer: int


@record
class Information(Record):
    """The start of `siginfo_t`."""

    number: i32
    errno: i32
    code: i32
    address: int


@record
class Interrupted(Record):
    """The start of `ucontext_t`."""

    header: Annotated[Array[int], 5]
    registers: Annotated[Array[int], 23]
    float_state: Annotated[Array[int], 9]
    blocked: int


@inline
def displace(number: i32, handler: int, theirs: Action) -> None:
    """Installs `handler`, with the mask and flags of the one that it will run in its turn."""
    libc.sigaction(number, 0, theirs)
    ours = local(Action)
    ours.handler, ours.blocked.words[0] = handler, theirs.blocked.words[0]
    ours.flags = theirs.flags & ~_SA_RESETHAND | _SA_SIGINFO | _SA_ONSTACK
    libc.sigaction(number, ours, 0)


@inline
def handler_of(number: i32) -> int:
    found = local(Action)
    libc.sigaction(number, 0, found)
    return found.handler


@inline
def was_sent(information: Information) -> bool:
    """Whether it came from `kill` or `raise`, and not from a fault."""
    return information.code <= 0


@inline
def pass_on(theirs: Action, information: Information, interrupted: Interrupted) -> None:
    number = information.number
    if theirs.handler > _SIG_IGN and not theirs.flags & _SA_RESETHAND:
        call(theirs.handler, number, information, interrupted)
        return
    # Step aside, and let the kernel deliver it again: a fault repeats by itself.
    libc.sigaction(number, theirs, 0)
    if was_sent(information):
        libc.raise_signal(number)
