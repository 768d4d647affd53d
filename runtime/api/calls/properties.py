"""`cudaDeviceProp`, whose layout has changed with every major release."""

from __future__ import annotations

import ctypes
import struct
from functools import cache

from runtime.api.declare import api
from runtime.api.parameters import Pointer
from runtime.core.devices import Device
from runtime.status import require

# After the name, the identifiers and the size of memory, every field is a device attribute. Here
# they are by number: `z` marks a `size_t`, and `-` a field that CUDA 13 dropped.
_FIELDS = """
z8 12 10 z11 1 2 3 4 5 6 7 -13 z9 75 76 z14 z51 -15 16 -17 18 19 -20
21 77 -69 22 23 73 74 70 71 72 45 46 24 25 26 47 48 49 52 42 43 27 28 29 53 54
55 56 57 58 59 60 61 62 63 64 65 66 67 68 z30
31 32 33 34 50 35 40 41 -36 37 38 108 39 78 79 80 z81 82 83 84 85 86 -87 88 89 90 91 95 -96
z97 100 101 106 109 z111
"""
_ADDED_IN_12 = " 99 112 113 114 115 116 117 118 119 121 125 120 129"
_ADDED_IN_13 = " 130 131 133 134 139 140 143"


@api
def cudaGetDeviceProperties(properties: Pointer, device: Device) -> None:
    _write(properties, device, _FIELDS)


@api
def cudaGetDeviceProperties_v2(properties: Pointer, device: Device) -> None:
    _write(properties, device, _FIELDS + _ADDED_IN_12, reserved=63)


@api
def cudaGetDeviceProperties_v3(properties: Pointer, device: Device) -> None:
    _write(properties, device, _FIELDS + _ADDED_IN_12 + _ADDED_IN_13, reserved=56, dropping="-")


def _write(
    properties: int, device: Device, listed: str, reserved: int = 0, dropping: str = ""
) -> None:
    require(properties)
    data = _packed(device, listed, reserved, dropping)
    ctypes.memmove(properties, data, len(data))


@cache
def _packed(device: Device, listed: str, reserved: int, dropping: str) -> bytes:
    fields = [field for field in listed.split() if field[0] != dropping]
    name, uuid, memory_bytes, *_ = device.description
    layout = "".join("N" if field[0] == "z" else "i" for field in fields)
    values = (device.attributes.get(int(field.lstrip("z-")), 0) for field in fields)
    whole = f"255sx16s12xN{layout}{4 * reserved}x"
    return struct.pack(whole, name.encode(), uuid, memory_bytes, *values)
