"""Linking device code at run time. What comes out is PTX, which loads like any other."""

from __future__ import annotations

import ctypes

from runtime.api.calls.modules import image_at, logs, read_file
from runtime.api.declare import also, api
from runtime.api.parameters import Current, OptionalRef, Pointer, Ref
from runtime.core.handles import Handled
from runtime.core.modules import Module
from runtime.linking import complete, images_in
from runtime.native import i32, u32, u64
from runtime.status import require, unsupported
from runtime.translation import Image

_ORIGIN = "code that the program linked at run time"
_CUBIN, _PTX, _FATBIN, _OBJECT, _LIBRARY = range(5)


class Link(Handled):
    def __init__(self, count: int, options: Ref[i32], values: Ref[Pointer]) -> None:
        super().__init__()
        self.options = count, options, values
        """The application keeps them until the link ends, and finds the logs there."""
        self.images: list[Image] = []
        self.spares: list[Image] = []
        """The members of libraries, which count only if they are needed."""
        self.output = ctypes.create_string_buffer(0)

    def add(self, kind: int, data: bytes, origin: str) -> None:
        if kind == _OBJECT:
            self.images += images_in(data, origin)
        elif kind == _LIBRARY:
            self.spares += images_in(data, origin)
        elif kind in (_CUBIN, _PTX, _FATBIN):
            self.images.append(Image.of(data, origin))
        else:
            raise unsupported("linking NVVM IR with the driver")


@api
@also("cuLinkCreate")
def cuLinkCreate_v2(
    _: Current, count: u32, options: OptionalRef[i32], values: OptionalRef[Pointer], link: Ref[Link]
) -> None:
    link.set(Link(count, options, values))


@api
@also("cuLinkAddData")
def cuLinkAddData_v2(link: Link, kind: i32, data: Pointer, size: u64) -> None:
    require(data and size)
    if kind == _FATBIN:  # It may be a wrapper, whose size says nothing of the fatbin's.
        link.images.append(image_at(data))
    else:
        link.add(kind, ctypes.string_at(data, size), _ORIGIN)


@api
@also("cuLinkAddFile")
def cuLinkAddFile_v2(link: Link, kind: i32, path: str) -> None:
    link.add(kind, read_file(path), path)


@api
def cuLinkComplete(
    context: Current, link: Link, code: Ref[Pointer], size: OptionalRef[u64]
) -> None:
    require(link.images)
    program, capability = Image.linked(link.images, _ORIGIN), context.device.capability
    with logs(*link.options):
        text = Module.translator.ptx(program, capability)
        if link.spares:
            text = complete(Image.of(text, _ORIGIN), link.spares, capability)
    link.output = ctypes.create_string_buffer(text)
    code.set(ctypes.addressof(link.output))
    size.set(len(link.output))


@api
def cuLinkDestroy(link: Link) -> None:
    link.destroy()
