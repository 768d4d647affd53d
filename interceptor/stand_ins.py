"""Libraries that take the names of NVIDIA's, and whose functions jump straight to the runtime."""

from collections.abc import Iterator
from typing import NamedTuple

from interceptor.gate.entries import LIBRARY_ENTRY, SLOTS_SYMBOL
from interceptor.kit import GATE_SONAME
from runtime.api.table import CUDA, CUDART, DRIVER_VERSION, exports
from runtime.libraries.catalog import LIBRARIES, Library
from runtime.libraries.symbols import symbols_of
from runtime.native import Routine


class StandIn(NamedTuple):
    soname: str
    library: str
    version: int
    aliases: tuple[str, ...] = ()
    """The other names under which programs look for it."""


STAND_INS = (
    StandIn("libcuda.so.1", CUDA, DRIVER_VERSION, ("libcuda.so",)),
    StandIn("libcudart.so.13", CUDART, DRIVER_VERSION, ("libcudart.so",)),
    StandIn("libcudart.so.12", CUDART, 12090),
    StandIn("libcudart.so.11.0", CUDART, 11080),
)

_ENTRY = "mov {slots}@GOTPCREL(%rip), %r10\nmov ${slot}, %r11d\njmp *8 * {slot}(%r10)"
_LIBRARY_ENTRY = "call *{entry}@GOTPCREL(%rip)"


def file_names() -> list[str]:
    cuda = [name for each in STAND_INS for name in (each.soname, *each.aliases)]
    return cuda + [name for each in LIBRARIES.values() for name in _sonames(each)]


def libraries() -> Iterator[tuple[str, bytes]]:
    """Each file's name and contents. An alias is no link, so that it is found once it is loaded."""
    from translator.link import link_library
    from translator.native import compile_library

    for stand_in in STAND_INS:
        code = compile_library(
            Routine(symbol, _ENTRY, slots=SLOTS_SYMBOL, slot=export.slot)
            for symbol, export in exports(stand_in.library, stand_in.version).items()
        )
        # cudart's symbols have its soname as their version. The driver's have none.
        version = stand_in.soname if stand_in.library == CUDART else ""
        for name in (stand_in.soname, *stand_in.aliases):
            yield name, link_library(code, soname=name, needed=[GATE_SONAME], version=version)
    for library in LIBRARIES.values():
        if names := _sonames(library):
            code = compile_library(
                Routine(symbol, _LIBRARY_ENTRY, entry=LIBRARY_ENTRY.symbol)
                for symbol in symbols_of(library.name)
            )
            for name in names:
                version = name if name[-1].isdigit() else names[0]
                yield name, link_library(code, soname=name, needed=[GATE_SONAME], version=version)


def _sonames(library: Library) -> list[str]:
    """The newest first, and the alias last."""
    numbered = [f"{library.stem}.so.{major}" for major in library.majors]
    return [*numbered, f"{library.stem}.so"] if numbered else []
