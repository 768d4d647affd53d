"""The program behind `make demo` checks its own pixels, and writes a valid picture."""

import struct
import zlib

from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import ROOT, build


def test_path_tracer(tmp_path):
    picture = tmp_path / "picture.png"
    assert_passed(run(ZLUDA_RUN, build(ROOT / "examples/path_tracer.cu"), picture, "2"))

    data = picture.read_bytes()
    width, height = struct.unpack_from(">II", data, data.index(b"IHDR") + 4)
    rows = zlib.decompressobj().decompress(data[data.index(b"IDAT") + 4 :])
    assert len(rows) == height * (1 + 3 * width)
    assert len(set(rows)) > 128
