"""Makes of a file on disk the images that the runtime will be handed when the file is loaded."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from fatbin import cubin, payload
from fatbin.container import FormatError, Kind
from fatbin.scan import Fatbin
from runtime.translation import Image
from translator.errors import TranslationError
from translator.ptx import PtxModule


class DeviceCode(NamedTuple):
    image: Image
    machine_kernels: tuple[str, ...] = ()
    """For a fatbin without a PTX entry, the kernels that its cubins name."""


def device_code(path: str, fatbins: list[Fatbin]) -> Iterator[DeviceCode]:
    # A device link's table of inputs is filled in at start-up, so the file does not show which
    # fatbin is the link's result. It is the one that has their kernels.
    units = [fatbin for fatbin in fatbins if fatbin.unlinked]
    inputs = [unit.entries for unit in units]
    unclaimed = {name for unit in units for name in _ptx_kernels(unit)}
    some_ptx = any(map(_has_ptx, fatbins))
    for fatbin in fatbins:
        # A program that keeps fatbins as data often has one for each device, and tries them.
        if fatbin.unlinked or (fatbin.loose and some_ptx and not _has_ptx(fatbin)):
            continue
        if _has_ptx(fatbin):
            unclaimed -= set(_ptx_kernels(fatbin) if unclaimed else ())
            yield DeviceCode(Image(path, fatbin.entries))
        # nvcc adds a cubin without kernels to every program, which nothing ever loads.
        elif (kernels := _machine_kernels(fatbin)) != ():
            is_link = not unclaimed.isdisjoint(kernels or ())
            yield DeviceCode(Image(path, fatbin.entries, inputs if is_link else ()), kernels or ())
            unclaimed = set() if is_link else unclaimed
    if len(units) == len(fatbins) > 0 or unclaimed:  # An object that has not been linked yet.
        yield from (DeviceCode(Image(path, entries)) for entries in inputs)


def _has_ptx(fatbin: Fatbin) -> bool:
    return any(entry.kind is Kind.PTX for entry in fatbin.entries)


def _ptx_kernels(fatbin: Fatbin) -> list[str]:
    for entry in fatbin.entries:
        if entry.kind is Kind.PTX:
            with suppress(FormatError, TranslationError):
                return [kernel.name for kernel in PtxModule(payload.decode(entry)).kernels()]
    return []


def _machine_kernels(fatbin: Fatbin) -> tuple[str, ...] | None:
    """None if no cubin can say."""
    for entry in fatbin.entries:
        if entry.kind is Kind.CUBIN:
            with suppress(FormatError):
                return tuple(kernel.name for kernel in cubin.kernels(payload.decode(entry)))
    return None
