"""Translate a program's kernels ahead of time, on all cores, into the cache.

It follows the program's libraries. Exit status: 0; 1 if a kernel cannot be translated;
2 if something is unreadable.
"""

from argparse import ArgumentParser, Namespace

from runtime import cache
from zluda import settings, terminal
from zluda.commands.check import complain_of_unreadable, print_findings, status
from zluda.terminal import count

EXAMPLES = """
zluda compile ./app                 the next zluda-run ./app starts warm
zluda compile ./app --all-shapes    also if its blocks are 16 x 16, or of 100 threads
zluda compile kernels.ptx -o out    keep a copy of the machine code
"""


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH")
    add("--target", default="cpu", metavar="T", help="what to translate for (default: cpu)")
    add("-o", dest="folder", metavar="DIR", help="also write each kernel's binary there")
    add("--all-shapes", action="store_true", help="also for blocks whose x is no multiple of 32")
    add("--compute-capability", metavar="X.Y", help="as it will be given to zluda-run")


def main(arguments: Namespace) -> int:
    capability = settings.capability(arguments.compute_capability)
    from zluda.compiling import compile_ahead

    result = compile_ahead(
        arguments.paths, arguments.target, capability, arguments.all_shapes, arguments.folder
    )
    terminal.say(f"{count(result.kernels, 'kernel')} for {arguments.target} in {cache.folder()}")
    if arguments.folder is not None:
        terminal.say(f"wrote {count(len(result.files), 'file')} to {arguments.folder}")
    print_findings(result.findings, in_full=True)
    complain_of_unreadable(result.findings)
    return status(result.findings)
