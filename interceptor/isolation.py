"""Keeps Frida from reaching out: left alone it connects to ADB, usbmuxd and D-Bus."""

import ctypes
import errno
import os
import struct

_PR_SET_NO_NEW_PRIVS = 38
_SYS_CONNECT, _SYS_SECCOMP = 42, 317
_SET_MODE_FILTER, _FLAG_ALL_THREADS = 1, 1
_LOAD_WORD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_RETURN_ERRNO, _RETURN_ALLOW = 0x0005_0000, 0x7FFF_0000

_FILTER = [
    (_LOAD_WORD, 0, 0, 0),  # the number of the system call
    (_JUMP_IF_EQUAL, 0, 1, _SYS_CONNECT),
    (_RETURN, 0, 0, _RETURN_ERRNO | errno.EACCES),
    (_RETURN, 0, 0, _RETURN_ALLOW),
]


def deny_connections() -> None:
    """Make `connect` fail in every thread of this process, for good."""
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in _FILTER))
    program = struct.pack("HP", len(_FILTER), ctypes.addressof(code))
    libc = ctypes.CDLL(None, use_errno=True)
    word = ctypes.c_long
    if libc.prctl(_PR_SET_NO_NEW_PRIVS, word(1), word(0), word(0), word(0)) or libc.syscall(
        word(_SYS_SECCOMP), word(_SET_MODE_FILTER), word(_FLAG_ALL_THREADS), program
    ):
        cause = os.strerror(ctypes.get_errno())
        raise OSError(f"cannot install a seccomp filter for Frida: {cause}")
