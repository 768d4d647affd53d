"""Builds a kit: compiles and links the gate, the runtime's native code and the stand-ins."""

import os
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from shutil import rmtree

from interceptor import agent, stand_ins
from interceptor.errors import InterceptorError
from interceptor.gate import (
    attachment,
    children,
    constants,
    entries,
    interpreter,
    modules,
    patching,
)
from interceptor.kit import GATE_SONAME, Kit
from interceptor.private_python import PREFIX, PrivatePython, private_name
from runtime import cache, fingerprints
from runtime.backends.registry import native_roots
from runtime.native import Extern
from runtime.start import NATIVE
from translator.link import link_library
from translator.native import compile_library

_LIBC = "libc.so.6"
_OLDEST_GLIBC = (2, 34)

_HELPER_SCRIPT = """{guard}
sys.path += {path!a}
sys.pycache_prefix = {bytecode!a}
import interceptor.helper
interceptor.helper.main({kit!a}, *sys.argv[1:])
"""
_BOOT_SCRIPT = """{guard}
sys.pycache_prefix = {bytecode!a}
import gc
gc.disable()  # Nearly all that starting makes stays, so looking for garbage only costs time.
import interceptor.boot
interceptor.boot.start(*{arguments!a})
gc.freeze()
gc.enable()
"""


def main(folder: str) -> None:
    """Runs in a process of its own: see `upkeep.py`. The environment is what Python needs."""
    kit = Kit(folder)
    cache.pinned = kit.cache
    try:
        _build(kit)
    except (InterceptorError, cache.CacheError) as error:
        sys.exit(str(error))
    except OSError as error:
        advice = "set ZLUDA_CACHE_DIR to a folder of your own that has 20 MB free"
        sys.exit(str(InterceptorError(f"cannot write to {folder}: {error.strerror}", advice)))


def _build(kit: Kit) -> None:
    _check_system(kit)
    rmtree(kit.bytecode, ignore_errors=True)
    cache.make_private(kit.bytecode)
    _write_runtime(kit)
    _write_gate(kit)
    for name, library in stand_ins.libraries():
        cache.write_atomically(f"{kit.libraries}/{name}", library)
    settings = agent.redirection(kit.preloaded_gate)
    script = agent.source(["libc", "gate", "redirect", "start"], settings)
    cache.write_atomically(kit.agent, script.encode())
    # After a crash of the machine, a file can have its size and time but not its contents.
    for entry in kit.files():
        with open(entry, "rb") as file:
            os.fsync(file)
    cache.write_atomically(kit.finished, kit.seal())


def _check_system(kit: Kit) -> None:
    if any(character in kit.folder for character in ":;$\n"):
        raise InterceptorError(
            f"the loader cannot use a path with `:`, `;`, `$` or a line break: {kit.folder!r}",
            "set ZLUDA_CACHE_DIR to another folder",
        )
    if os.statvfs(cache.folder()).f_flag & os.ST_NOEXEC:
        raise InterceptorError(
            f"cannot load libraries from {cache.folder()}: it is mounted with noexec",
            "set ZLUDA_CACHE_DIR to a folder on another file system",
        )
    libc = os.confstr("CS_GNU_LIBC_VERSION") or ""
    if tuple(map(int, libc.split()[-1].split(".")[:2])) < _OLDEST_GLIBC:
        raise InterceptorError(f"this system has {libc}, and zluda needs 2.34 or later")


def _write_gate(kit: Kit) -> None:
    script = f"{kit.folder}/helper.py"
    text = _HELPER_SCRIPT.format(
        guard=fingerprints.same_release_guard(),
        path=_our_path(),
        bytecode=_bytecode_folder(kit),
        kit=kit.folder,
    )
    cache.write_atomically(script, text.encode())
    strings = _strings(
        {
            constants.HOST_PYTHON: sys.executable,
            constants.HOST_LIBRARY_PATH: f"LD_LIBRARY_PATH={_library_path()}",
            constants.HELPER_SCRIPT: script,
            constants.LIBRARY_FOLDER: kit.libraries,
            constants.RUNTIME_LIBRARY: kit.runtime,
        }
    )
    link = partial(link_library, strings, soname=GATE_SONAME, needed=[_LIBC])
    core = [entries, modules, *agent.GATE_EXPORTS.values()]
    passive = link(compile_library(core), init=agent.symbol(entries.prepare))
    cache.write_atomically(kit.passive_gate, passive)
    code = compile_library([*core, attachment, children, patching])
    preloaded = link(code, init=agent.symbol(attachment.enter_process), init_first=True)
    cache.write_atomically(kit.preloaded_gate, preloaded)


def _write_runtime(kit: Kit) -> None:
    python = PrivatePython(kit.python)
    python_files = python.build()
    arguments = (kit.folder, PREFIX, sys.executable, _library_path(), fingerprints.translator())
    strings = {
        constants.PRIVATE_PROGRAM: python.program,
        constants.BOOT_SCRIPT: _BOOT_SCRIPT.format(
            guard=fingerprints.same_release_guard(),
            bytecode=_bytecode_folder(kit),
            arguments=arguments,
        ),
    }
    library = link_library(
        compile_library([*NATIVE, *native_roots(), interpreter]),
        _strings(strings),
        # Extension modules find the interpreter's symbols because they are loaded with it.
        needed=[GATE_SONAME, *python_files, _LIBC],
        init=agent.symbol(interpreter.start),
        rename_import=private_name,
    )
    cache.write_atomically(kit.runtime, library)


def _strings(values: dict[Extern, str]) -> bytes:
    return compile_library(
        constants.define(name, os.fsencode(text)) for name, text in values.items()
    )


def _library_path() -> str:
    return os.environ.get("LD_LIBRARY_PATH", "")


def _our_path() -> list[str]:
    """The helper runs without `site`, for speed, and must not see the user's PYTHONPATH."""
    specs = (find_spec(name) for name in ("frida", "numpy", "capstone", "elftools"))
    homes = (str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin)
    return list(dict.fromkeys([cache.PRODUCT_ROOT, *homes]))


def _bytecode_folder(kit: Kit) -> str | None:
    """A read-only installation may have come without bytecode."""
    return None if os.access(cache.PRODUCT_ROOT, os.W_OK) else kit.bytecode
