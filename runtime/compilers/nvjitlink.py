"""nvJitLink gives PTX where it can link to PTX, and otherwise a cubin that holds its PTX.

NVIDIA's driver loads both, so what a program caches here does no harm there.
"""

from __future__ import annotations

import ctypes
import os
import re
from enum import IntEnum
from typing import NamedTuple

from fatbin import container
from fatbin.container import Kind
from runtime.api.declare import api
from runtime.api.parameters import OptionalRef, Pointer
from runtime.compilers import arguments
from runtime.libraries.real import Original, Real
from runtime.linking import complete, images_in
from runtime.messages import say_once
from runtime.native import i32, u32, u64
from runtime.translation import Image, TranslationFailure

_SUCCESS = 0
_ORIGIN = "code that the program linked with nvJitLink"
_KEEPS_PTX = {"-lineinfo", "-g"}
_FIRST_WITH_CACHE = (12, 9)
_UNDEFINED = re.compile(
    rb"^\.extern \.(?:global|const|func(?!.*\b(?:vprintf|malloc|free|__assertfail)$))", re.M
)
"""A declaration of something that no driver supplies."""


class Form(IntEnum):
    CUBIN = 1
    PTX = 2
    LTO = 3


class Input(NamedTuple):
    form: int
    data: bytes
    name: bytes | None

    def add_to(self, real: Original, handle: int) -> int:
        return real.nvJitLinkAddData(handle, self.form, self.data, len(self.data), self.name)


class Link:
    """What the program has told NVIDIA's linker about one link, and what it gets as the cubin."""

    def __init__(self, options: list[str]) -> None:
        self.options = options
        self.inputs: list[Input] = []
        self.output = b""
        self.took_shortcut = False

    @property
    def architecture(self) -> int:
        named = re.findall(r"^-arch=\w+_(\d+)", "\n".join(self.options), re.M)
        return int(named[-1])

    def to_ptx(self, real: Original) -> bytes:
        """Spares the run of ptxas. It works if all inputs are LTO IR, and else gives nothing."""
        if "-lto" not in self.options or any(each.form == Form.PTX for each in self.inputs):
            return b""
        created = ctypes.c_uint64()
        options = arguments.pass_options([*self.options, "-ptx"])
        real.nvJitLinkCreate(ctypes.byref(created), *options)
        handle, text = created.value, b""
        if not any(each.add_to(real, handle) for each in self.inputs):
            real.nvJitLinkComplete(handle)
            text = arguments.fetch(
                real.nvJitLinkGetLinkedPtxSize, real.nvJitLinkGetLinkedPtx, handle
            )
        real.nvJitLinkDestroy(ctypes.byref(created))
        # Only the full link reports what is undefined.
        return text.rstrip(b"\0") + b"\0" if text and not _UNDEFINED.search(text) else b""

    def with_all_ptx(self, cubin: bytes) -> bytes:
        """The cubin has the PTX of what was compiled for it, but not of what came compiled."""
        compiled = [each.data for each in self.inputs if each.form not in (Form.PTX, Form.LTO)]
        spares = [image for data in compiled for image in images_in(data, _ORIGIN)]
        if not spares:
            return cubin
        text = complete(Image.of(cubin, _ORIGIN), spares, self.architecture)
        return container.pack(self.architecture, {Kind.CUBIN: cubin, Kind.PTX: text})


_links: dict[int, Link] = {}
"""By NVIDIA's handle. Those that are to give PTX anyway are not among them."""


@api
def nvJitLinkCreate(
    real: Real, handle: OptionalRef[Pointer], count: u32, options: OptionalRef[Pointer]
) -> i32:
    given = arguments.read_options(count, options)
    if given is None:
        return real.nvJitLinkCreate(handle.address, count, options.address)
    given += ["-no-cache"] if _has_cache(real) else []
    keeping = [] if _KEEPS_PTX.intersection(given) or "-ptx" in given else ["-lineinfo"]
    result = real.nvJitLinkCreate(handle.address, *arguments.pass_options(given + keeping))
    if result == _SUCCESS and "-ptx" not in given:
        _links[handle.get()] = Link(given)
    return result


@api
def nvJitLinkDestroy(real: Real, handle: OptionalRef[Pointer]) -> i32:
    if handle:
        _links.pop(handle.get(), None)
    return real.nvJitLinkDestroy(handle.address)


@api
def nvJitLinkAddData(
    real: Real, handle: Pointer, form: i32, data: Pointer, size: u64, name: Pointer
) -> i32:
    if handle not in _links or not data:
        return real.nvJitLinkAddData(handle, form, data, size, name)
    label = ctypes.string_at(name) if name else None
    return _add(real, handle, Input(form, ctypes.string_at(data, size), label))


@api
def nvJitLinkAddFile(real: Real, handle: Pointer, form: i32, path: Pointer) -> i32:
    name = ctypes.string_at(path) if path else b""
    if handle not in _links or not os.access(name, os.R_OK) or os.path.isdir(name):
        return real.nvJitLinkAddFile(handle, form, path)
    with open(name, "rb") as file:
        return _add(real, handle, Input(form, file.read(), name))


@api
def nvJitLinkComplete(real: Real, handle: Pointer) -> i32:
    link = _links.get(handle)
    if link is None:
        return real.nvJitLinkComplete(handle)
    link.output = link.to_ptx(real)
    link.took_shortcut = bool(link.output)
    if link.took_shortcut:
        return _SUCCESS
    result = real.nvJitLinkComplete(handle)
    cubin = arguments.fetch(real.nvJitLinkGetLinkedCubinSize, real.nvJitLinkGetLinkedCubin, handle)
    if result == _SUCCESS and cubin:
        try:
            link.output = link.with_all_ptx(cubin)
        except TranslationFailure as failure:
            say_once(str(failure))  # The link is sound, and may be meant for another machine.
    return result


@api
def nvJitLinkGetLinkedCubinSize(real: Real, handle: Pointer, size: OptionalRef[u64]) -> i32:
    if not (size and (output := _output(handle))):
        return real.nvJitLinkGetLinkedCubinSize(handle, size.address)
    size.set(len(output))
    return _SUCCESS


@api
def nvJitLinkGetLinkedCubin(real: Real, handle: Pointer, buffer: Pointer) -> i32:
    if not (buffer and (output := _output(handle))):
        return real.nvJitLinkGetLinkedCubin(handle, buffer)
    ctypes.memmove(buffer, output, len(output))
    return _SUCCESS


@api
def nvJitLinkGetLinkedLTOIRSize(real: Real, handle: Pointer, size: Pointer) -> i32:
    if (link := _links.get(handle)) and link.took_shortcut:
        link.took_shortcut = False
        real.nvJitLinkComplete(handle)
    return real.nvJitLinkGetLinkedLTOIRSize(handle, size)


def _add(real: Original, handle: int, given: Input) -> int:
    if given.form == Form.CUBIN and container.is_ptx(given.data):  # As NVRTC's are, here.
        given = given._replace(form=Form.PTX, data=given.data.rstrip(b"\0") + b"\0")
    result = given.add_to(real, handle)
    if result == _SUCCESS:
        _links[handle].inputs.append(given)
    return result


def _output(handle: int) -> bytes:
    return _links[handle].output if handle in _links else b""


def _has_cache(real: Original) -> bool:
    """It lives in the driver, behind a private table. The first releases have no version."""
    ask = getattr(real, "nvJitLinkVersion", None)
    return ask is not None and arguments.version(ask) >= _FIRST_WITH_CACHE
