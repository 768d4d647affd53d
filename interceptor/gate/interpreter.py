"""Boots the private interpreter. This is the initializer of the runtime's library."""

from typing import Annotated

from interceptor.gate import constants
from interceptor.gate.entries import BOOT_SYMBOL, Boot
from runtime import libc
from runtime.native import Array, Extern, Record, address, i32, local, native, record, u8

_BOOT = Extern(BOOT_SYMBOL)

# The linker gives these the private interpreter's names.
_decode_locale = Extern("Py_DecodeLocale")
_initialize_from_config = Extern("Py_InitializeFromConfig")
_isolate_config = Extern("PyConfig_InitIsolatedConfig")
_isolate_preconfig = Extern("PyPreConfig_InitIsolatedConfig")
_preinitialize = Extern("Py_PreInitialize")
_run_string = Extern("PyRun_SimpleStringFlags", i32)
_save_thread = Extern("PyEval_SaveThread")
_set_program_name = Extern("Py_SetProgramName")


@record
class _Status(Record):
    failure: i32
    function: int
    message: int
    exit_code: i32


@record
class _PreConfig(Record):
    before: Annotated[Array[i32], 7]
    utf8_mode: i32
    after: Annotated[Array[i32], 24]


@record
class _Config(Record):
    """Its layout changes with every Python; only Python's own functions touch it."""

    room: Annotated[Array[u8], 2048]


@native
def start() -> None:
    boot = Boot.at(address(_BOOT))
    boot.thread = libc.pthread_self()
    status, preconfig, config = local(_Status), local(_PreConfig), local(_Config)
    _isolate_preconfig(preconfig)
    preconfig.utf8_mode = 1  # The application's locale must not decide how paths are read.
    _preinitialize(status, preconfig)
    # The `._pth` file beside this name gives the whole of `sys.path`.
    _set_program_name(_decode_locale(address(constants.PRIVATE_PROGRAM), 0))
    _isolate_config(config)
    _initialize_from_config(status, config)
    if status.failure:
        libc.dprintf(libc.STANDARD_ERROR, b"zluda: cannot start Python: %s\n", status.message)
    else:
        _run_string(address(constants.BOOT_SCRIPT), 0)
        _save_thread()
    boot.thread = 0
