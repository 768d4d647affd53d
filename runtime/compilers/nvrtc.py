"""NVRTC stops at PTX, and gives that to a program that asks for machine code."""

from __future__ import annotations

import ctypes
import re

from runtime.api.declare import api
from runtime.api.parameters import OptionalRef, Pointer
from runtime.compilers import arguments
from runtime.libraries.real import Original, Real
from runtime.native import i32, u64

_SUCCESS = 0
_ARCHITECTURE_FLAGS = ("-arch", "--gpu-architecture")
_REAL_ARCHITECTURE = re.compile(rf"^(\s*(?:{'|'.join(_ARCHITECTURE_FLAGS)})[=\s]+)sm_")
_OTHER_OUTPUTS = {"-dlto", "--dlink-time-opt", "-optix-ir", "--optix-ir"}
_FIRST_WITH_CACHE = (12, 9)

_SIGNATURE = b"// Compiled under zluda, where a cubin is PTX.\n"
"""Ends all PTX. A program that tells compilers apart by their comments then keeps what it caches
here apart from what it caches on NVIDIA's driver."""

_owed_a_cubin: set[int] = set()
"""The programs that were to be compiled to machine code."""


@api
def nvrtcCompileProgram(
    real: Real, program: Pointer, count: i32, options: OptionalRef[Pointer]
) -> i32:
    _owed_a_cubin.discard(program)
    given = arguments.read_options(count, options)
    if given is None:
        return real.nvrtcCompileProgram(program, count, options.address)
    chosen = given if _OTHER_OUTPUTS.intersection(given) else _for_virtual_architecture(given)
    # Its cache lives in the driver, behind a private table.
    uncached = ["--no-cache"] if arguments.version(real.nvrtcVersion) >= _FIRST_WITH_CACHE else []
    result = real.nvrtcCompileProgram(program, *arguments.pass_options(chosen + uncached))
    if result == _SUCCESS and chosen != given:
        _owed_a_cubin.add(program)
    return result


@api
def nvrtcDestroyProgram(real: Real, program: OptionalRef[Pointer]) -> i32:
    if program:
        _owed_a_cubin.discard(program.get())
    return real.nvrtcDestroyProgram(program.address)


@api
def nvrtcGetPTXSize(real: Real, program: Pointer, size: OptionalRef[u64]) -> i32:
    if not (size and (text := _ptx(real, program))):
        return real.nvrtcGetPTXSize(program, size.address)
    size.set(len(text))
    return _SUCCESS


@api
def nvrtcGetPTX(real: Real, program: Pointer, buffer: Pointer) -> i32:
    if not (buffer and (text := _ptx(real, program))):
        return real.nvrtcGetPTX(program, buffer)
    ctypes.memmove(buffer, text, len(text))
    return _SUCCESS


@api
def nvrtcGetCUBINSize(real: Real, program: Pointer, size: OptionalRef[u64]) -> i32:
    if program in _owed_a_cubin:
        return nvrtcGetPTXSize(real, program, size)
    return real.nvrtcGetCUBINSize(program, size.address)


@api
def nvrtcGetCUBIN(real: Real, program: Pointer, buffer: Pointer) -> i32:
    if program in _owed_a_cubin:
        return nvrtcGetPTX(real, program, buffer)
    return real.nvrtcGetCUBIN(program, buffer)


def _for_virtual_architecture(options: list[str]) -> list[str]:
    """With compute_86 for sm_86, which spares the run of ptxas."""
    return [
        re.sub(r"^\s*sm_", "compute_", option)
        if before.strip() in _ARCHITECTURE_FLAGS
        else _REAL_ARCHITECTURE.sub(r"\1compute_", option)
        for before, option in zip(["", *options], options, strict=False)
    ]


def _ptx(real: Original, program: int) -> bytes:
    """With its terminator, or nothing if the program has none."""
    text = arguments.fetch(real.nvrtcGetPTXSize, real.nvrtcGetPTX, program).rstrip(b"\0")
    return text and text + _SIGNATURE + b"\0"
