"""Linking device code at run time. What comes out is PTX, which loads like any other."""

from __future__ import annotations

import ctypes

from runtime.api.calls.modules import image_at, image_in, logs
from runtime.api.declare import also, api
from runtime.api.parameters import Current, OptionalRef, Pointer, Ref
from runtime.core.handles import Handled
from runtime.core.modules import Module
from runtime.native import i32, u32, u64
from runtime.status import require, unsupported
from runtime.translation import Image

_ORIGIN = "code that the program linked at run time"
_CUBIN, _PTX, _FATBIN = range(3)


class Link(Handled):
    def __init__(self, count: int, options: Ref[i32], values: Ref[Pointer]) -> None:
        super().__init__()
        self.options = count, options, values
        """The application keeps them until the link ends, and finds the logs there."""
        self.images: list[Image] = []
        self.output = ctypes.create_string_buffer(0)


@api
@also("cuLinkCreate")
def cuLinkCreate_v2(
    _: Current, count: u32, options: OptionalRef[i32], values: OptionalRef[Pointer], link: Ref[Link]
) -> None:
    link.set(Link(count, options, values))


@api
@also("cuLinkAddData")
def cuLinkAddData_v2(link: Link, kind: i32, data: Pointer, size: u64) -> None:
    _check_kind(kind)
    require(data and size)
    text = ctypes.string_at(data, size).partition(b"\0")[0]
    link.images.append(Image.of(text, _ORIGIN) if kind == _PTX else image_at(data))


@api
@also("cuLinkAddFile")
def cuLinkAddFile_v2(link: Link, kind: i32, path: str) -> None:
    _check_kind(kind)
    link.images.append(image_in(path))


@api
def cuLinkComplete(
    context: Current, link: Link, code: Ref[Pointer], size: OptionalRef[u64]
) -> None:
    require(link.images)
    with logs(*link.options):
        text = Module.translator.ptx(Image.linked(link.images, _ORIGIN), context.device.capability)
    link.output = ctypes.create_string_buffer(text)
    code.set(ctypes.addressof(link.output))
    size.set(len(link.output))


@api
def cuLinkDestroy(link: Link) -> None:
    link.destroy()


def _check_kind(kind: int) -> None:
    if kind not in (_CUBIN, _PTX, _FATBIN):
        raise unsupported("linking a host object, a library or NVVM IR at run time")
