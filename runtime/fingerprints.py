"""Tells one state of the product, or one CPU, from another, so that the cache never mixes them."""

import os
import sys

from runtime.cache import PRODUCT_ROOT, digest


def installation() -> str:
    """Changes with any file of the product that goes into an application."""
    return _stamp(_sources("fatbin", "hooks", "interceptor", "runtime", "translator"))


def translator() -> str:
    """Changes with the translator and with all that it imports, which decide what it answers.

    It reads the sources, so a kit keeps the value that it was built with.
    """
    import re

    statement = re.compile(r"^ *(?:from|import) ((?:runtime|fatbin)[\w.]*)(.*\([^)]*|.*)", re.M)
    files = _sources("translator")
    for path in files:  # The list grows meanwhile.
        with open(path, encoding="utf-8") as source:
            imports = statement.findall(source.read())
        for module, names in imports:
            stem = f"{PRODUCT_ROOT}/{module.replace('.', '/')}"
            for name in ("", "/__init__", *(f"/{word}" for word in re.findall(r"\w+", names))):
                if (file := f"{stem}{name}.py") not in files and os.path.exists(file):
                    files.append(file)
    return _stamp(files)


def same_release_guard() -> str:
    """Python that ends its process once the product has been installed anew.

    A program outlives an upgrade, and code from the new release would not fit what it has loaded.
    """
    path = f"{PRODUCT_ROOT}/runtime/__init__.py"
    return f"""import os, sys
if os.stat({path!a}).st_mtime_ns != {os.stat(path).st_mtime_ns}:
    sys.exit("zluda has been reinstalled since this run began: start it again")
"""


def processor() -> str:
    """What decides the machine code for this CPU."""
    facts = [os.environ.get("ZLUDA_CPU_ISA", "")]
    with open("/proc/cpuinfo", "rb") as description:
        for line in description:
            if line.startswith((b"vendor_id", b"cpu family", b"model", b"flags")):
                facts.append(line.decode())
            if line.isspace():
                break
    return digest(*facts)


def _sources(*folders: str) -> list[str]:
    files = []
    for name in folders:
        for entry in os.scandir(f"{PRODUCT_ROOT}/{name}"):
            if entry.name.endswith((".py", ".js", ".txt")):
                files.append(entry.path)
            elif entry.name != "__pycache__" and entry.is_dir():
                files += _sources(f"{name}/{entry.name}")
    return files


def _stamp(files: list[str]) -> str:
    # Importing llvmlite to ask for its version would cost more than the rest of a warm start.
    candidates = (f"{entry}/llvmlite/_version.py" for entry in sys.path)
    files = sorted(files) + [path for path in candidates if os.path.exists(path)][:1]
    statuses = zip(files, map(os.stat, files), strict=True)
    return digest("".join(f"{path} {each.st_size} {each.st_mtime_ns} " for path, each in statuses))
