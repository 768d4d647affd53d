"""Strings that differ from one kit to the next. The builder links them in."""

from runtime.native import Extern, Routine

HOST_PYTHON = Extern("zluda.host_python")
HOST_LIBRARY_PATH = Extern("zluda.host_library_path")
HELPER_SCRIPT = Extern("zluda.helper_script")
LIBRARY_FOLDER = Extern("zluda.library_folder")
RUNTIME_LIBRARY = Extern("zluda.runtime_library")

PRIVATE_PROGRAM = Extern("zluda.private_program")
BOOT_SCRIPT = Extern("zluda.boot_script")


def define(constant: Extern, text: bytes) -> Routine:
    return Routine(constant.symbol, f".byte {', '.join(map(str, text))}, 0")
