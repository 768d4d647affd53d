"""List or extract the device code in files.

A PATH is a program, library, object, static archive, wheel, Windows executable, fatbin, cubin or
PTX file, or a folder of them. Exit status: 0; 1 if no kernel matches or one cannot be shown;
2 if something is unreadable or damaged, in which case what is intact is still listed.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator

from zluda import settings, terminal
from zluda.reports import Entry, File, Kernel, Request
from zluda.terminal import count, say, size

EXAMPLES = """
zluda dump ./app                            modules and kernels
zluda dump libfoo.so -o out --only ptx      write its PTX to out/
zluda dump foo.whl --kernel 'gemm*half'     find kernels in a wheel
zluda dump ./app --kernel saxpy --show asm  the code that this CPU would run
zluda dump ./app --json | jq -r '.[].modules[].entries[].kernels[]?.demangled'
"""

_TABLE_KERNEL_LIMIT = 32 << 20
_ENTRY_COLUMNS = [">module", "kind", "target", "PTX", "compression", ">stored", ">size", ">kernels"]
_KERNEL_COLUMNS = [">module", "targets", ">parameters", ">shared", ">registers", ">size", "kernel"]


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH")
    add("--json", action="store_true", help="print JSON, with every kernel")
    add("-o", dest="folder", metavar="DIR", help="write each entry as *.ptx or *.cubin")
    add("--only", choices=("ptx", "cubin"), help="leave out the other entries")
    add("--all", action="store_true", help="also fatbins that lie outside the fatbin sections")
    add("--no-kernels", action="store_true", help="list entries by their headers alone")
    add("--kernel", metavar="PATTERN", help="only kernels whose name contains it; * and ? work")
    add("--show", choices=settings.STAGES, help="print kernels at this stage of translation")
    add("--target", default="cpu", metavar="T", help="what --show translates for (default: cpu)")


def main(arguments: Namespace) -> int:
    if arguments.no_kernels and arguments.kernel is not None:
        raise settings.UsageError("--kernel and --no-kernels contradict each other")
    if arguments.show:
        return _show(arguments)
    from zluda.inspection import inspect

    in_full = arguments.json or arguments.kernel is not None
    limit = -1 if arguments.no_kernels else float("inf") if in_full else _TABLE_KERNEL_LIMIT
    request = Request(
        limit, arguments.kernel, arguments.only, arguments.folder, everything=arguments.all
    )
    files = []
    for file in inspect(arguments.paths, request):
        files.append(file)
        if file.modules and not arguments.json:
            _print_file(file, hint=not arguments.no_kernels)
        elif not (arguments.json or file.problems) and len(arguments.paths) > 1:
            say(f"{file.path}: nothing to list", terminal.DIM)
        for problem in file.problems:
            terminal.complain(f"{file.path}: {problem}")
    if arguments.json:
        terminal.print_json(files)
    elif arguments.folder is not None:
        written = sum(entry.file is not None for file in files for entry in _entries(file))
        say(f"wrote {count(written, 'file')} to {arguments.folder}")
    if any(file.problems for file in files):
        return 2
    return 0 if any(file.modules for file in files) else _nothing_found(arguments)


def _show(arguments: Namespace) -> int:
    from zluda.stages import show

    if arguments.folder is not None:
        raise settings.UsageError("--show prints to standard output, so it takes no -o")
    listings = []
    request = (arguments.kernel, arguments.show, arguments.target, settings.capability(None))
    for listing in show(arguments.paths, *request):
        listings.append(listing)
        if listing.problem is not None:
            terminal.complain_in_lines(listing.problem)
        elif not arguments.json:
            say(f"// {listing.demangled}, from {listing.path}", terminal.BOLD)
            terminal.say_lines(f"{listing.text}\n")
    if arguments.json:
        terminal.print_json(listings)
    if not listings:
        return _nothing_found(arguments)
    return max(0 if not it.problem else 1 if it.name else 2 for it in listings)


def _nothing_found(arguments: Namespace) -> int:
    paths = ", ".join(arguments.paths)
    if arguments.kernel is not None:
        terminal.complain(f"no kernel in {paths} matches {arguments.kernel}")
        return 1
    terminal.complain(f"no {arguments.only or 'CUDA device code'} in {paths}")
    return 0


def _print_file(file: File, hint: bool) -> None:
    entries = _entries(file)
    contents = f"{count(len(file.modules), 'module')}, {count(len(entries), 'entry', 'entries')}"
    say(f"{file.path}: {contents}, {size(sum(entry.size for entry in entries))}", terminal.BOLD)
    rows = ((module.number, *_entry_row(e)) for module in file.modules for e in module.entries)
    terminal.table(_ENTRY_COLUMNS, rows)
    if kernels := list(_kernel_rows(file)):
        say()
        terminal.table(_KERNEL_COLUMNS, kernels)
    elif hint and sum(entry.size for entry in entries) > _TABLE_KERNEL_LIMIT:
        say("  For the kernels of a file this large, add --kernel '*' or a pattern.", terminal.DIM)
    if file.modules_left_out:
        more = count(file.modules_left_out, "more module")
        say(f"  For {more} among its ordinary data, add --all.", terminal.DIM)
    say()


def _entries(file: File) -> list[Entry]:
    return [entry for module in file.modules for entry in module.entries]


def _entry_row(entry: Entry) -> tuple[object, ...]:
    return (
        "ptx in cubin" if entry.embedded else entry.kind,
        entry.target,
        entry.ptx_version or "-",
        entry.compression,
        size(entry.stored_size),
        size(entry.size),
        "-" if entry.kernels is None else len(entry.kernels),
    )


def _kernel_rows(file: File) -> Iterator[tuple[object, ...]]:
    """One row for a kernel in all its forms. Its sizes are those of the PTX, if there is any."""
    for module in file.modules:
        forms: dict[str, list[tuple[Entry, Kernel]]] = {}
        for entry in sorted(module.entries, key=lambda entry: entry.kind != "ptx"):
            for kernel in entry.kernels or ():
                forms.setdefault(kernel.name, []).append((entry, kernel))
        for pairs in forms.values():
            first = pairs[0][1]
            parameter_bytes = max((p.offset + p.size for p in first.parameters), default=0)
            yield (
                module.number,
                ",".join(dict.fromkeys(entry.target for entry, _ in pairs)),
                f"{len(first.parameters)} ({parameter_bytes} B)",
                f"{first.shared_bytes} B",
                _span(kernel.registers for _, kernel in pairs),
                size(first.size),
                first.demangled,
            )


def _span(values: Iterable[int | None]) -> str:
    known = sorted({value for value in values if value is not None})
    return f"{known[0]}-{known[-1]}" if len(known) > 1 else str(known[0]) if known else "-"
