"""List the devices that each back end finds, or why it finds none.

Exit status: 0, or 1 if there is no device at all.
"""

from argparse import ArgumentParser, Namespace

from zluda import terminal

EXAMPLES = """
zluda devices
zluda devices --json | jq -r '.[].devices[].name'
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(arguments: Namespace) -> int:
    from zluda.backends import devices

    backends = devices()
    if arguments.json:
        terminal.print_json(backends)
    else:
        rows = (
            (backend.name, it.target, it.multiprocessors, terminal.size(it.memory_bytes), it.name)
            for backend in backends
            for it in backend.devices
        )
        terminal.table(("back end", "target", ">multiprocessors", ">memory", "device"), rows)
        for backend in backends:
            if backend.problem:
                terminal.say_lines(f"{backend.name}: {backend.problem}")
    return 0 if any(backend.devices for backend in backends) else 1
