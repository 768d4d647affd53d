"""Makes a copy of CPython that can live in one process with any other, by renaming its symbols.

`Py` becomes `QX` and `PY` becomes `Q8`. Each pair has the same GNU hash, so no table changes.
"""

import io
import json
import os
import subprocess
import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from elftools.elf.elffile import ELFFile

from interceptor.errors import InterceptorError
from runtime.cache import PRODUCT_ROOT, write_atomically

PREFIX = "QX"

_DESCRIBE = """
import gc, sys
sys.path.append(sys.argv[1])
import interceptor.boot
files = [getattr(module, "__file__", "") for module in sys.modules.values()]
import json, sysconfig
get = sysconfig.get_config_var
json.dump([
    get("LDVERSION"),
    [f"{root}/{part}" for root in (f"{sys.base_prefix}/lib", get("LIBDIR"))
        for part in ("", get("MULTIARCH") or "")],
    sysconfig.get_path("stdlib"),
    [file for file in files if file.endswith(".so")],
], sys.stdout)
"""


class Installation(NamedTuple):
    release: str
    library_folders: list[str]
    standard_library: str
    extension_modules: list[str]
    """Those that the runtime imports."""

    @property
    def shared_library(self) -> Path | None:
        paths = (Path(each, f"libpython{self.release}.so.1.0") for each in self.library_folders)
        return next(filter(Path.exists, paths), None)


class PrivatePython:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self.program = f"{folder}/python"
        """There is no such file. Python takes `sys.path` from the `._pth` file of this name."""

    def build(self) -> list[str]:
        """Gives the paths of the interpreter's library and of its extension modules."""
        python, library = find_installation(sys.executable, Path("/usr/bin").glob("python3.1[1-4]"))
        modules = map(Path, python.extension_modules)
        copies = {library: f"{self._folder}/libpython.so"}
        copies |= {module: f"{self._folder}/{module.name}" for module in modules}
        for index, (source, destination) in enumerate(copies.items()):
            self._copy(source, destination, is_core=index == 0)
        search_path = [self._folder, python.standard_library, PRODUCT_ROOT]
        write_atomically(f"{self.program}._pth", os.fsencode("\n".join(search_path)))
        return list(copies.values())

    def _copy(self, source: Path, destination: str, is_core: bool) -> None:
        data = bytearray(source.read_bytes())
        elf: Any = ELFFile(io.BytesIO(data))
        if not elf.get_section_by_name(".gnu.hash"):
            raise InterceptorError(
                f"cannot make a private copy of {source}: it has no GNU hash table",
                "install zluda with another build of Python",
            )
        strings = elf.get_section_by_name(".dynstr")["sh_offset"]

        def overwrite(index: int, text: str) -> None:
            data[strings + index : strings + index + len(text)] = text.encode()

        for symbol in elf.get_section_by_name(".dynsym").iter_symbols():
            # Python looks for a module's own PyInit function under that name.
            if is_core or symbol["st_shndx"] == "SHN_UNDEF":
                overwrite(symbol["st_name"], private_name(symbol.name))
        tags = list(elf.get_section_by_name(".dynamic").iter_tags())
        for tag in tags:
            if name := getattr(tag, "needed", "") or getattr(tag, "soname", ""):
                overwrite(tag["d_val"], name.replace("libpython", "libzlpyth"))
        needed = [tag.needed for tag in tags if tag["d_tag"] == "DT_NEEDED"]
        for tag in tags:
            path = getattr(tag, "rpath", "") or getattr(tag, "runpath", "")
            if "$ORIGIN" in path:
                folders = path.replace("$ORIGIN", str(source.parent)).split(":")
                self._link_neighbours(folders, needed)
                overwrite(tag["d_val"], "$ORIGIN\0")
        write_atomically(destination, _without_sections(elf, data))

    def _link_neighbours(self, folders: list[str], names: list[str]) -> None:
        """A copy has another $ORIGIN, so what the original found from there is linked beside it."""
        for folder in folders:
            for name in names:
                link = Path(self._folder, name)
                if Path(folder, name).exists() and not link.is_symlink():
                    link.parent.mkdir(mode=0o700, exist_ok=True)
                    link.symlink_to(Path(folder, name))


def private_name(name: str) -> str:
    return name.replace("Py", PREFIX).replace("PY", "Q8")


def _without_sections(elf: Any, data: bytearray) -> bytes:
    """Debugging information can be three quarters of libpython."""
    data[0x28:0x30], data[0x3C:0x40] = bytes(8), bytes(4)  # e_shoff; e_shnum and e_shstrndx
    return bytes(data[: max(each["p_offset"] + each["p_filesz"] for each in elf.iter_segments())])


def _describe(python: str | Path) -> Installation:
    command = [python, "-ISc", _DESCRIBE, PRODUCT_ROOT]
    return Installation(*json.loads(subprocess.check_output(command, stdin=subprocess.DEVNULL)))


def find_installation(own: str, others: Iterable[Path]) -> tuple[Installation, Path]:
    """With its shared library. The runtime needs no package, so any recent Python will do."""
    first = _describe(own)
    for installation in chain([first], map(_describe, others)):
        if library := installation.shared_library:
            return installation, library
    raise InterceptorError(
        f"cannot find libpython{first.release}.so.1.0, the shared library of {own}",
        f"install it (Debian and Ubuntu: apt install libpython{first.release}), or install zluda "
        "with a Python that was built with --enable-shared",
    )
