"""Copies that come with hints, singly or in batches.

The hints only ever allow a source to be read later than `cuMemcpyAsync` reads it.
"""

from __future__ import annotations

from runtime.api.calls.copies import cuMemcpyAsync
from runtime.api.declare import also, api
from runtime.api.parameters import OptionalRef, Pointer, Ref, records_at
from runtime.api.regions import BatchCopy3D, batch_volume
from runtime.core.streams import Stream
from runtime.native import u64
from runtime.status import require

_NO_FAILURE = 2**64 - 1


@api
@also("cuMemcpyBatchAsync_v2")
def cudaMemcpyBatchAsync_v2(
    targets: Ref[Pointer],
    sources: Ref[Pointer],
    sizes: Ref[u64],
    count: u64,
    hints: Pointer,
    hint_starts: Pointer,
    hint_count: u64,
    stream: Stream,
) -> None:
    require(count and stream is not stream.context.legacy)
    columns = (each.get_all(count) for each in (targets, sources, sizes))
    for target, source, size in zip(*columns, strict=True):
        cuMemcpyAsync(target, source, size, stream)


@api
@also("cuMemcpyBatchAsync")
def cudaMemcpyBatchAsync(
    targets: Ref[Pointer],
    sources: Ref[Pointer],
    sizes: Ref[u64],
    count: u64,
    hints: Pointer,
    hint_starts: Pointer,
    hint_count: u64,
    failed: OptionalRef[u64],
    stream: Stream,
) -> None:
    failed.set(_NO_FAILURE)
    cudaMemcpyBatchAsync_v2(targets, sources, sizes, count, hints, hint_starts, hint_count, stream)


@api
@also("cuMemcpyWithAttributesAsync")
def cudaMemcpyWithAttributesAsync(
    target: Pointer, source: Pointer, size: u64, hints: Pointer, stream: Stream
) -> None:
    cuMemcpyAsync(target, source, size, stream)


@api
@also("cuMemcpy3DBatchAsync_v2")
def cudaMemcpy3DBatchAsync_v2(count: u64, copies: Pointer, flags: u64, stream: Stream) -> None:
    require(flags == 0)
    for movement in list(map(batch_volume, records_at(BatchCopy3D, copies, count))):
        movement.start(stream)


@api
@also("cuMemcpy3DBatchAsync")
def cudaMemcpy3DBatchAsync(
    count: u64, copies: Pointer, failed: OptionalRef[u64], flags: u64, stream: Stream
) -> None:
    failed.set(_NO_FAILURE)
    cudaMemcpy3DBatchAsync_v2(count, copies, flags, stream)


@api
@also("cuMemcpy3DWithAttributesAsync")
def cudaMemcpy3DWithAttributesAsync(copy: Pointer, flags: u64, stream: Stream) -> None:
    cudaMemcpy3DBatchAsync_v2(1, copy, flags, stream)
