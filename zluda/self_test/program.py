"""The self-test as a CUDA program. It writes one line of JSON for each check on each device."""

import ctypes
import json
import struct
from ctypes import byref, c_int, c_size_t, c_void_p

from zluda.self_test.checks import BLOCK, CHECKS, GRID, THREADS, A, B, Check

_WORDS = struct.Struct(f"{THREADS}I")


class _Failure(Exception):
    pass


def main() -> None:
    count, context = c_int(), c_void_p()
    try:
        _call("cuInit", 0)
        _call("cuDeviceGetCount", byref(count))
    except _Failure:
        return  # The runtime has said why.
    for device in range(count.value):
        for check in CHECKS:
            try:
                _call("cuDevicePrimaryCtxRetain", byref(context), device)
                _call("cuCtxSetCurrent", context)
                _run(check)
                problem = None
            except _Failure as failure:
                problem = str(failure)
            print(json.dumps([device, check.name, problem]), flush=True)


def _run(check: Check) -> None:
    module, function, data = c_void_p(), c_void_p(), c_void_p()
    buffer = ctypes.create_string_buffer(_WORDS.pack(*A) + _WORDS.pack(*B), 3 * _WORDS.size)
    size = c_size_t(len(buffer))
    _call("cuModuleLoadData", byref(module), check.ptx)
    _call("cuModuleGetFunction", byref(function), module, b"check")
    _call("cuMemAlloc_v2", byref(data), size)
    _call("cuMemsetD8_v2", data, 0xEE, size)
    _call("cuMemcpyHtoD_v2", data, buffer, c_size_t(2 * _WORDS.size))
    arguments = (c_void_p * 1)(ctypes.addressof(data))
    _call("cuLaunchKernel", function, *GRID, *BLOCK, 0, None, arguments, None)
    _call("cuMemcpyDtoH_v2", buffer, data, size)
    _call("cuMemFree_v2", data)
    for thread, result in enumerate(_WORDS.unpack_from(buffer, 2 * _WORDS.size)):
        if result != (expected := check.answer(thread) % 2**32):
            raise _Failure(f"thread {thread} gave {result:#x}, not {expected:#x}")


def _call(name: str, *arguments: object) -> None:
    if status := ctypes.CDLL("libcuda.so.1")[name](*arguments):
        raise _Failure(f"{name} gave error {status}")
