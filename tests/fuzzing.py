"""Feeds damaged files to the readers of binaries, within a limit on memory.

    python -m tests.fuzzing fatbins|locator FIRST_SEED COUNT

A file may be refused, but no reader may fail in another way. The seed of one that does is printed.
"""

import random
import resource
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from fatbin import container
from fatbin.container import FATBIN_MAGIC, FormatError
from interceptor.errors import UnknownCudart
from interceptor.locate import locate
from interceptor.locate.binary import Binary
from tests import subjects
from tests.support.fatbins import entry, fatbin, ptx, two_kernels
from zluda.inspection import inspect
from zluda.reports import Request

MEMORY_BYTES = 1 << 30
_EDGES = [0, 1, 8, 64, 0x7F, 0xFF, 0x7FFF, 0xFFFF, 1 << 24, (1 << 31) - 1, 1 << 40, 1 << 63, -1, -8]


def mutate(original, tables, chance):
    """Most changes put an extreme number, or one near the old, into one of the `tables`."""
    data = bytearray(original)
    for _ in range(chance.choice([1, 1, 2, 4, 16])):
        width = chance.choice([1, 2, 4, 8])
        place = chance.choice(chance.choice([*tables, range(len(data) - 8)])) // width * width
        old = int.from_bytes(data[place : place + width], "little")
        new = chance.choice([chance.choice(_EDGES), old + chance.randint(-64, 64), len(data)])
        data[place : place + width] = (new % (1 << 8 * width)).to_bytes(width, "little")
    return bytes(data[: chance.randrange(len(data))] if chance.random() < 0.1 else data)


def _tables(data):
    """The headers of its fatbins and of its ELF files."""
    found = [range(200)]
    for magic in (FATBIN_MAGIC, container.ELF_MAGIC):
        start = -1
        while (start := data.find(magic, start + 1)) >= 0:
            found.append(range(start, start + 120))
            if magic == container.ELF_MAGIC:
                sections = start + int.from_bytes(data[start + 40 : start + 48], "little")
                found.append(range(sections, start + container.elf_size(memoryview(data)[start:])))
    return [each for each in found if each and each.stop <= len(data)]


def fatbins():
    cubin = two_kernels("-cubin", "-lineinfo", "-arch=sm_86", name="lines.cubin").read_bytes()
    packed = [entry(ptx(), compression=kind) for kind in ("zstd", "lz4", "none")]
    unit = two_kernels("-c", name="two_kernels.o").read_bytes()
    archive = b"!<arch>\n" + b"a.o/".ljust(48) + b"%-10d`\n" % len(unit) + unit
    originals = [cubin, fatbin(*packed) + fatbin(entry(cubin, kind=2)), unit, archive]

    def read(path):
        list(inspect([str(path)], Request()))
        with suppress(FormatError):
            container.image_entries(memoryview(path.read_bytes()))

    return [(data, _tables(data)) for data in originals], read


def locator():
    program = subjects.program(*subjects.STRIPPED)
    data, binary, truth = program.read_bytes(), Binary(str(program)), locate(str(program))
    code = [binary.offset(address) for address in truth.functions.values()]
    tables = [range(64 + 56 * 13), range(min(code), max(code)), range(len(data) - 40000, len(data))]
    index = data.index(b"\x01\x1b\x03\x3b")
    tables += [range(index, index + 16), range(index, index + 8 * len(binary.starts))]

    def read(path):
        with suppress(UnknownCudart, FormatError):
            library = locate(str(path))
            # The damage may move a function's recorded start, but must not give it another's.
            for name, address in library.functions.items() if library else ():
                assert address == truth.functions.get(name) or address not in binary.starts, name

    return [(data, tables)], read


def main(kind, first, count):
    originals, read = {"fatbins": fatbins, "locator": locator}[kind]()
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(int(first), int(first) + int(count)):
            chance, path = random.Random(seed), Path(folder, str(seed))
            path.write_bytes(mutate(*chance.choice(originals), chance))
            try:
                read(path)
            except Exception as error:
                print(f"seed {seed}: {error!r}")
                failures += 1
            path.unlink()
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
