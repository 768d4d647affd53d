"""Times `zluda dump` beside cuobjdump, and checks that both extract the same PTX.

python -m bench.inspection LIBRARY...
"""

import argparse
import hashlib
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tests.support.commands import ZLUDA
from tests.support.fatbins import two_kernels
from tests.support.toolkit import CUOBJDUMP

ROUNDS = 5


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int
    """Of the largest process, with the pages of the input that it has mapped."""


def measure(*command: str | Path) -> Cost:
    """The median of several runs, each in an empty folder."""
    costs = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            costs.append(run_in(folder, *command))
    return Cost(statistics.median(c.seconds for c in costs), max(c.peak_bytes for c in costs))


def run_in(folder: str, *command: str | Path) -> Cost:
    begin = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - begin, usage.ru_maxrss * 1024)


def extracted_ptx(*command: str | Path) -> Counter[bytes]:
    """A digest of each file that the command writes, comments and white space aside."""
    with tempfile.TemporaryDirectory() as folder:
        run_in(folder, *command)
        texts = (re.sub(rb"//[^\n]*", b"", path.read_bytes()) for path in Path(folder).iterdir())
        return Counter(hashlib.sha256(text.translate(None, b" \t\r\n")).digest() for text in texts)


def compare(library: Path, cuobjdump: Path) -> bool:
    print(f"{library.name}, {library.stat().st_size / 1e6:.0f} MB")
    jobs = {
        "list entries": ((), ("-lptx", "-lelf")),
        "extract PTX": (("--only", "ptx", "-o", "."), ("-xptx", "all")),
    }
    for job, (our_options, their_options) in jobs.items():
        ours = measure(ZLUDA, "dump", *our_options, library)
        theirs = measure(cuobjdump, *their_options, library)
        print(
            f"  {job:13} {ours.seconds:6.2f} s {ours.peak_bytes / 1e6:5.0f} MB"
            f"   cuobjdump {theirs.seconds:6.2f} s {theirs.peak_bytes / 1e6:5.0f} MB"
            f"   {theirs.seconds / ours.seconds:5.1f}x"
        )
    # Without -all, cuobjdump leaves out the inputs of a device link.
    our_ptx = extracted_ptx(ZLUDA, "dump", "--only", "ptx", "-o", ".", library)
    their_ptx = extracted_ptx(cuobjdump, "-all", "-xptx", "all", library)
    equal = (our_ptx & their_ptx).total()
    print(f"  PTX files: {equal} equal, of our {our_ptx.total()} and its {their_ptx.total()}")
    return our_ptx == their_ptx


def main() -> int:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    parser.add_argument("libraries", nargs="*", type=Path, metavar="LIBRARY")
    parser.add_argument("--cuobjdump", type=Path, default=CUOBJDUMP, help="CUDA 11 needs its own")
    arguments = parser.parse_args()
    cuobjdump = arguments.cuobjdump.resolve()
    print(
        f"a small program, with its kernels: {measure(ZLUDA, 'dump', two_kernels()).seconds:.3f} s"
    )
    agreements = [compare(library.resolve(), cuobjdump) for library in arguments.libraries]
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    raise SystemExit(main())
