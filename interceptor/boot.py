"""The first Python that runs in the application: it hands the gate's slots to the runtime."""

import ctypes
import os

import runtime.start
from interceptor.gate import entries
from interceptor.kit import Kit
from runtime import cache, libc, observe
from runtime.native import address, bind, live
from runtime.worker_client import Worker


def start(folder: str, prefix: str, python: str, library_path: str, fingerprint: str) -> None:
    """If this fails, the gate finds no observer and makes every CUDA call fail."""
    kit = Kit(folder)
    cache.pinned, Worker.library_path = kit.cache, library_path
    flags = libc.RTLD_NOW | libc.RTLD_NOLOAD
    library = libc.dlmopen(libc.LM_ID_BASE, os.fsencode(kit.runtime), flags)
    bind(library)  # The library needs the gate, so the gate's symbols are found through it.
    try:
        runtime.start.start(
            library=library,
            slots=address(entries.SLOTS),
            stubs=address(entries.STUBS),
            stub_bytes=entries.STUB_BYTES,
            prefix=prefix,
            python=python,
            fingerprint=fingerprint,
        )
    except Exception as error:
        os.write(2, f"zluda: {error}\n".encode(errors="backslashreplace"))
    else:
        live(entries.BOOT).observer = ctypes.cast(_OBSERVER, ctypes.c_void_p).value or 0


def _observe(request: bytes) -> int:
    """Answers `zluda attach` with a string that the caller frees."""
    return libc.strdup(observe.serve(request.decode()).encode())


_OBSERVER = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_char_p)(_observe)
