"""What the linker writes, the system's loader loads and the processor runs."""

import ctypes
import mmap

import pytest

from tests.support.toolkit import build, source_file
from translator.link import LinkError, link_image, link_library

LIBRARY = """
#include <stdlib.h>
#include <string.h>
extern char **environ;
long other(void);
static int zeroed[100000], started;
static const char *volatile names[] = {"a", "four"};
size_t (*volatile measure)(const char *) = strlen;
void start(void) { started = 1000; }
long sum(int i) { return started + zeroed[i * 99999]++ + measure(names[i]) + atol("20") + other(); }
char **environment(void) { return environ; }
"""
MANY = "".join(f"long f{i}(void) {{ return {i}; }}\n" for i in range(300))
IMAGE = """
static const short table[] = {3, 5, 7, 11};
long other(void) { return 100; }
long pick(int i) { return table[i] + 100; }
"""


def compiled(text):
    flags = ["-c", "-Xcompiler", "-fPIC,-fno-stack-protector"]
    return build(source_file(text, "part.c"), flags=flags, name="part.o").read_bytes()


def test_library_of_two_objects(tmp_path):
    path = tmp_path / "libtest.so"
    objects = compiled(LIBRARY + MANY), compiled(IMAGE)
    options = {"soname": path.name, "needed": ["libc.so.6"], "init": "start", "version": "V1"}
    path.write_bytes(link_library(*objects, **options))
    library, libc = ctypes.CDLL(path), ctypes.CDLL(None)

    assert [library.sum(1), library.sum(1)] == [1124, 1125]
    assert [library[f"f{i}"]() for i in range(300)] == list(range(300))
    assert not hasattr(library, "f300")
    library.environment.restype = libc.dlvsym.restype = ctypes.c_void_p
    assert library.environment() == ctypes.c_void_p.in_dll(libc, "environ").value
    handle = ctypes.c_void_p(library._handle)
    assert libc.dlvsym(handle, b"sum", b"V1")
    assert not libc.dlvsym(handle, b"sum", b"V2")


def test_image_runs_where_it_is_mapped():
    image = link_image(compiled(IMAGE))
    memory = mmap.mmap(-1, len(image.data), prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    memory.write(image.data)
    start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    assert ctypes.CFUNCTYPE(ctypes.c_long, ctypes.c_int)(start + image.symbols["pick"])(3) == 111


def test_what_cannot_be_linked():
    with pytest.raises(LinkError, match="an image cannot hold"):
        link_image(compiled(LIBRARY + MANY))
    with pytest.raises(LinkError, match="defined twice"):
        link_library(compiled(IMAGE), compiled(IMAGE))
