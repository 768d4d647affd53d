"""What the gate calls, once, in the application's private interpreter."""

import ctypes
import os
import sys
from types import ModuleType

from runtime import detached, interpreter, libc, native, observe
from runtime.api import dispatch, entry, hot
from runtime.api.calls import entry_points
from runtime.api.table import EXPORTS
from runtime.backends import host_calls
from runtime.backends.cpu.device import BACKEND as CPU
from runtime.core import (
    address_map,
    blocks,
    encoding,
    function_facts,
    handles,
    ordering,
    records,
    thread_record,
    transfer_rules,
)
from runtime.core.devices import SYSTEM
from runtime.core.modules import Module
from runtime.translation import Translator
from runtime.worker_client import Worker

NATIVE: tuple[object, ...] = (
    *(detached, host_calls, interpreter, entry, *hot.MODULES),
    *(address_map, blocks, encoding, function_facts),
    *(ordering, records, thread_record, transfer_rules),
    *CPU.native,
)
"""The roots of the runtime's native library, but for those of the GPU back ends."""

_SWITCH_SECONDS = 50e-6
"""How long a call may wait for another thread's. Python's default is 5 ms."""


def start(
    library: int,
    slots: int,
    stubs: int,
    stub_bytes: int,
    prefix: str,
    python: str,
    fingerprint: str,
) -> None:
    """Take over the gate's slots.

    `library` is the `dlopen` handle of the compiled `NATIVE`. Entry stub `i` is at
    `stubs + i * stub_bytes`. `prefix` is what `Py` has become in this interpreter's symbols.
    `python` runs the translator, whose version `fingerprint` names.
    """
    sys.modules["_signal"] = None  # type: ignore[assignment]  # Importing it would take Ctrl-C.
    sys.setswitchinterval(_SWITCH_SECONDS)
    native.bind(library)
    _resolve_symbols()
    interpreter.connect(prefix)
    host_calls.track_host_calls()
    handles.reserve_table()
    address_map.reserve_map()
    Module.translator = Translator(fingerprint, Worker(python).ask)
    entry_points.Stubs.start, entry_points.Stubs.step = stubs, stub_bytes
    os.register_at_fork(after_in_child=SYSTEM.after_fork)
    interpreter.at_exit(SYSTEM.collect)
    dispatch.connect()
    observe.begin()
    count = len(EXPORTS)
    (ctypes.c_int64 * count).from_address(slots)[:] = [native.address(entry.ENTRY)] * count


def _resolve_symbols() -> None:
    """A later lookup would need the loader's lock, which a library's constructor may hold while
    it waits for a worker, or for a lock of ours."""
    for module in (libc, *NATIVE):
        for member in vars(module).values() if isinstance(module, ModuleType) else [module]:
            if isinstance(member, native.Linked) and not getattr(member, "inlined", False):
                member.address()
