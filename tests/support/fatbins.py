"""Small PTX texts and fatbins, sound or damaged, for the tests of what reads them."""

import struct
from pathlib import Path

import lz4.block
import zstandard

from tests.support.toolkit import build, source_file

_FLAGS = {"none": 0, "lz4": 0x2000, "zstd": 0x8000, "": 0, "a": 0x100000, "f": 0x200000}

UNSUPPORTED = "frobnicate.b32 %r1, %r1;"

TWO_KERNELS = """
#include <cstdio>
template <class T> __global__ void scale(T* x, T factor, int n) {
    __shared__ T tile[128];
    tile[threadIdx.x] = threadIdx.x + n;
    __syncthreads();
    x[threadIdx.x] = tile[127 - threadIdx.x] * factor;
}
extern "C" __global__ void plain(int* p) { *p = 7; }
int main() {
    float *x, first = 0;
    cudaMalloc(&x, 512);
    scale<<<1, 128>>>(x, 2.f, 1);
    cudaError_t error = cudaGetLastError();
    cudaMemcpy(&first, x, 4, cudaMemcpyDeviceToHost);
    printf("%d %g\\n", error, first);
    return first != 256;
}
"""
SCALE = "void scale<float>(float*, float, int)"


def two_kernels(*flags: str, name: str = "two_kernels") -> Path:
    """A build of TWO_KERNELS."""
    return build(source_file(TWO_KERNELS), flags=flags, name=name)


def ptx(target: str = "sm_80", **bodies: str) -> bytes:
    """A module with a kernel for each keyword, whose body may use %r1. It stores %r1."""
    kernels = (
        f".visible .entry {name}(.param .u64 out)\n{{\n.reg .b32 %r1;\n.reg .b64 %rd1;\n"
        f"mov.b32 %r1, 0;\n{body}\nld.param.u64 %rd1, [out];\nst.u32 [%rd1], %r1;\nret;\n}}\n"
        for name, body in (bodies or {"only": ""}).items()
    )
    return f".version 8.8\n.target {target}\n.address_size 64\n{''.join(kernels)}".encode()


def entry(
    content: bytes,
    number: int = 80,
    suffix: str = "",
    compression: str = "none",
    kind: int = 1,
    size: int | None = None,
) -> bytes:
    """`size` is the decoded size to claim, if not the true one."""
    stored = content
    if compression == "lz4":
        stored = lz4.block.compress(content, store_size=False)
    elif compression == "zstd":
        stored = zstandard.compress(content)
    padded = stored + bytes(8 - len(stored) % 8)
    header = bytearray(64)
    struct.pack_into("<HHIQ", header, 0, kind, 0x101, len(header), len(padded))
    struct.pack_into("<HHI", header, 24, 8, 8, number)
    struct.pack_into("<Q", header, 40, _FLAGS[compression] | _FLAGS[suffix])
    if compression != "none":
        struct.pack_into("<I", header, 16, len(stored))
        struct.pack_into("<Q", header, 56, len(content) if size is None else size)
    return bytes(header) + padded


def fatbin(*entries: bytes) -> bytes:
    body = b"".join(entries)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body
