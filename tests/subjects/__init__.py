"""Small programs for the tests of interception and of `zluda attach`, in their many link modes."""

import uuid
from pathlib import Path

from tests.support.toolkit import TOOLKITS, build

_FOLDER = Path(__file__).parent
_CALLER = _FOLDER / "caller.c"

STRIPPED = ("-Xlinker", "-s")
SHARED = ("-cudart", "shared")
NO_CUDART = ("-cudart", "none")


def squares_object(cuda=13, flags=()):
    options = ["-c", "-Xcompiler", "-fPIC", *flags]
    return build(_FOLDER / "squares.cu", flags=options, cuda=cuda, name="squares.o")


def program(*flags, cuda=13, compile_flags=()):
    """`caller.c` with `squares.cu` inside."""
    code = squares_object(cuda, compile_flags)
    return build(_CALLER, code, flags=["-DLINKED", *flags], cuda=cuda, name="caller")


def unseen_program(folder):
    """A `program` that needs a plan and a translation, whatever the cache holds."""
    data = program(compile_flags=["--no-compress"]).read_bytes()
    parameter = b"_Z6squarePi_param_0"
    assert parameter in data
    folder.mkdir(exist_ok=True)
    path = folder / uuid.uuid4().hex[-18:]
    path.write_bytes(data.replace(parameter, b"p" + path.name.encode()))
    path.chmod(0o755)
    return path


def library(*flags, cuda=13):
    return build(squares_object(cuda), flags=["-shared", *flags], cuda=cuda, name="libsquares.so")


def linked_to(shared_library):
    options = [*search_path(shared_library.parent), "-Xlinker", "--allow-shlib-undefined"]
    options += ["-DLINKED", *NO_CUDART, f"-L{shared_library.parent}", "-lsquares"]
    return build(_CALLER, flags=options, name="caller")


def opener(*flags):
    """`caller.c` with no CUDA of its own."""
    return build(_CALLER, flags=[*NO_CUDART, *flags], name="opener")


def driver_program(*flags):
    return build(_FOLDER / "driver.cpp", flags=[*NO_CUDART, *flags])


def search_path(folder):
    """As DT_RPATH, which the loader prefers to LD_LIBRARY_PATH and so to the stand-ins."""
    return "-Xlinker", f"--disable-new-dtags,-rpath={folder}"


def real_cudart(cuda):
    return *SHARED, *search_path(TOOLKITS[cuda].libraries)


def other_driver():
    options = ["-shared", "-Xcompiler", "-fPIC,-falign-functions=32", *NO_CUDART]
    options += ["-Xlinker", "-soname=libcuda.so.1"]
    return build(_FOLDER / "other_driver.c", flags=options, name="libcuda.so.1")
