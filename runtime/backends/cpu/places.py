"""Finds which of the application's threads a lane is."""

from runtime import libc
from runtime.backends.cpu.grid import Place, padded_width
from runtime.backends.cpu.warp import Block, ImageHeader, Warp
from runtime.native import address, inline, load, native, sizeof, store, u32, u64


@inline
def exchange_axes(triple: int) -> None:
    both = load(u64, triple)
    store(u64, triple, both << 32 | both >> 32)


@native
def find_thread(warp: Warp, lane: u32, place: Place) -> None:
    block = Block.at(warp.block)
    header, size = ImageHeader.at(block.launch.image), block.launch.block_size
    libc.memcpy(place.block, block.index, 3 * sizeof(u32))
    if header.abreast:
        libc.memcpy(place.thread, warp.thread, 3 * sizeof(u32))
        place.block[0] = (warp.position + lane) // size[0]
        place.thread[0] = (warp.position + lane) % size[0]
    else:
        pitch = padded_width(size[0]) if header.padded else size[0]
        position = warp.index * header.width + lane
        place.thread[0], place.thread[1] = position % pitch, position // pitch % size[1]
        place.thread[2] = position // pitch // size[1]
    if header.transposed:
        exchange_axes(address(place.block))
        exchange_axes(address(place.thread))
