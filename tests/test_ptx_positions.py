"""A line of PTX leads back to the source that it came from."""

from pathlib import Path

from tests.support.toolkit import build, source_file
from translator.ptx import PtxModule
from translator.ptx.link import link_ptx
from translator.ptx.positions import source_lines

SOURCE = """\
__device__ __forceinline__ void inner(int* p) {
    *p = 1;
}
__device__ __forceinline__ void outer(int* p) { inner(p + threadIdx.x); }
extern "C" __global__ void NAME(int* p) {
    outer(p);
}
"""


def compiled(name, *flags):
    source = source_file(SOURCE.replace("NAME", name), f"{name}.cu")
    return build(source, flags=["-ptx", *flags]).read_bytes()


def places_of_stores(text):
    module = PtxModule(text)
    stores = [n for n, line in enumerate(text.split(b"\n"), 1) if b"st.global" in line]
    return [[(Path(f).name, n) for f, n in source_lines(module, line)] for line in stores]


def test_each_linked_file_keeps_its_names_and_its_inlined_calls():
    linked = link_ptx([compiled("first", "-lineinfo"), compiled("second", "-lineinfo")])
    expected = [[(file, line) for line in (2, 4, 6)] for file in ("first.cu", "second.cu")]
    assert places_of_stores(linked) == expected


def test_a_plain_build_has_no_positions():
    assert places_of_stores(compiled("first")) == [[]]
