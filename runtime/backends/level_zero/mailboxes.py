"""Reads what kernels have left for the host.

They write their mailbox with atomics. On a GPU that has none for the host's memory, the mailbox is
in the device's, and the host keeps a copy.
"""

from runtime import libc
from runtime.backends.gpu.abi import Mailbox
from runtime.backends.gpu.launches import Outcome, review
from runtime.backends.level_zero.api import FOREVER, Call
from runtime.backends.level_zero.state import DRIVER, Copier, Queue, function, insist
from runtime.native import call, i32, native, offset

KERNELS_PART = offset(Mailbox, "capacity")
"""The bytes at the start of a mailbox that kernels write. The host writes the rest."""


@native
def copy_now(copier: Copier, target: int, source: int, size: int) -> i32:
    """Gives a `Result`."""
    if DRIVER.gone:
        return 0
    libc.pthread_mutex_lock(copier.lock)
    copy = function(Call.COMMAND_LIST_APPEND_MEMORY_COPY)
    result = i32(call(copy, copier.list, target, source, size, 0, 0, 0))
    if not result:
        result = i32(call(function(Call.COMMAND_LIST_HOST_SYNCHRONIZE), copier.list, FOREVER))
    libc.pthread_mutex_unlock(copier.lock)
    return result


@native
def read_mailbox(queue: Queue) -> None:
    """Bring the session's report up to date."""
    outcome = Outcome.at(queue.outcome)
    if queue.mailbox != outcome.mailbox:
        copier = Copier.at(queue.copier)
        insist(queue, copy_now(copier, outcome.mailbox, queue.mailbox, KERNELS_PART))
    review(outcome)
