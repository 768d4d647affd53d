"""The programs in examples/ do what they say."""

import struct
import zlib

from tests.support import tools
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


def test_four_ranks_of_open_mpi_each_keep_to_their_core():
    mpirun = tools.mpirun()
    home = mpirun.parents[1]
    flags = f"-I{home}/include", f"-L{home}/lib", f"-Xlinker=-rpath={home}/lib", "-lmpi"
    program = build(ROOT / "examples/mpi_sum.cu", flags=flags)
    places = "--host", "localhost:4", "--bind-to", "hwthread:overload-allowed"
    transport = "--mca", "pml", "ob1", "--mca", "btl", "self,sm"
    result = run(mpirun, "--allow-run-as-root", *places, *transport, "-n", "4", ZLUDA_RUN, program)
    assert_passed(result)
    assert sorted(result.stdout.splitlines()) == [
        *(f"rank {rank} has 1 of the multiprocessors" for rank in range(4)),
        f"the sum is {sum(number * number for number in range(1_000_000))}",
    ]
