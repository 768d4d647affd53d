"""List the devices that each back end finds, or why it finds none.

Exit status: 0, or 1 if there is no device at all, or one fails the self-test.
"""

import os
from argparse import ArgumentParser, Namespace

from zluda import __version__, terminal
from zluda.reports import Backend, SelfTest

EXAMPLES = """
zluda devices
zluda devices --self-test           try each device, and print a report for a bug
zluda devices --json | jq -r '.[].devices[].name'
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--self-test", action="store_true", help="run kernels with known answers")


def main(arguments: Namespace) -> int:
    from zluda import self_test
    from zluda.backends import devices

    backends = devices()
    if not arguments.json:
        _print_devices(backends)
    present = [backend for backend in backends if backend.devices]
    tests = [self_test.run(backend.name) for backend in present if arguments.self_test]
    if arguments.json:
        terminal.print_json(tests or backends)
    elif tests:
        _print_tests(present, tests)
    return 0 if present and not any(test.problem for test in tests) else 1


def _print_devices(backends: list[Backend]) -> None:
    rows = (
        (backend.name, it.target, it.multiprocessors, terminal.size(it.memory_bytes), it.name)
        for backend in backends
        for it in backend.devices
    )
    terminal.table(("back end", "target", ">multiprocessors", ">memory", "device"), rows)
    for backend in backends:
        if backend.problem:
            terminal.say_lines(f"{backend.name}: {backend.problem}")


def _print_tests(backends: list[Backend], tests: list[SelfTest]) -> None:
    terminal.say()
    terminal.say(f"Self-test of zluda {__version__} on Linux {os.uname().release}")
    for backend, test in zip(backends, tests, strict=True):
        for index, device in enumerate(backend.devices):
            results = [each for each in test.results if each.device == index]
            passed = sum(not each.problem for each in results)
            details = ", ".join(filter(None, (device.name, device.target, device.driver)))
            terminal.say(f"{backend.name} {index} ({details}): {passed} of {len(results)} passed")
            for each in results:
                if each.problem:
                    terminal.say(f"  {each.check}: {each.problem}", terminal.RED)
        if test.problem:
            terminal.say_lines(f"{backend.name}: {test.problem}\n{test.errors}")
