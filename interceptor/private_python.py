"""Makes a copy of CPython that can live in one process with any other, by renaming its symbols.

`Py` becomes `QX` and `PY` becomes `Q8`. Each pair has the same GNU hash, so no table changes.
"""

import io
import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

from interceptor.errors import InterceptorError
from runtime.cache import PRODUCT_ROOT, write_atomically

PREFIX = "QX"

_LIST_EXTENSIONS = """
import sys
sys.path.append(sys.argv[1])
import interceptor.boot
for module in sys.modules.values():
    if getattr(module, "__file__", "").endswith(".so"):
        sys.stdout.buffer.write(sys.modules["os"].fsencode(module.__file__) + b"\\0")
"""


class PrivatePython:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self.program = f"{folder}/python"
        """There is no such file. Python takes `sys.path` from the `._pth` file of this name."""

    def build(self) -> list[str]:
        """Gives the paths of the interpreter's library and of its extension modules."""
        copies = {_shared_library(): f"{self._folder}/libpython.so"}
        copies |= {module: f"{self._folder}/{module.name}" for module in _extension_modules()}
        for index, (source, destination) in enumerate(copies.items()):
            self._copy(source, destination, is_core=index == 0)
        search_path = [self._folder, sysconfig.get_path("stdlib"), PRODUCT_ROOT]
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


def _shared_library() -> Path:
    release = sysconfig.get_config_var("LDVERSION")
    name = f"libpython{release}.so.1.0"
    for folder in (f"{sys.base_prefix}/lib", sysconfig.get_config_var("LIBDIR")):
        for subfolder in ("", sysconfig.get_config_var("MULTIARCH") or ""):
            if (path := Path(folder, subfolder, name)).exists():
                return path
    raise InterceptorError(
        f"cannot find {name}, the shared library of {sys.executable}",
        f"install it (Debian and Ubuntu: apt install libpython{release}), or install zluda with "
        "a Python that was built with --enable-shared",
    )


def _extension_modules() -> list[Path]:
    """Those that the runtime imports, as a fresh interpreter finds out."""
    command = [sys.executable, "-ISc", _LIST_EXTENSIONS, PRODUCT_ROOT]
    listing = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True)
    return [Path(os.fsdecode(path)) for path in listing.stdout.split(b"\0") if path]
