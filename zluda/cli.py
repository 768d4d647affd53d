"""`zluda`: finds the command, and turns its failures into messages."""

import argparse
import signal
import sys
from importlib import import_module

from zluda import __version__, run
from zluda.search_path import prefer_own_packages
from zluda.settings import UsageError

COMMANDS = ("attach", "dump", "check", "compile", "devices", "cache")

_EXAMPLES = """\
zluda run ./app            run it; the same as zluda-run ./app
zluda check ./app          will it run?
zluda dump libfoo.so       which kernels does it hold?
zluda attach 4242          watch a running process
zluda dump --help          each command has its own examples"""


def main() -> int:
    if sys.argv[1:2] == ["run"]:
        return run.main(sys.argv[2:])
    prefer_own_packages()
    from zluda import terminal

    arguments = _parser().parse_args()
    try:
        status: int = arguments.main(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.raise_signal(signal.SIGPIPE)
    except (UsageError, OSError) as error:
        terminal.complain_in_lines(_message(error))
        return 2
    except KeyboardInterrupt:
        return 130
    return status


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def _parser() -> argparse.ArgumentParser:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        "zluda",
        description="Run and inspect CUDA programs without an NVIDIA GPU.",
        epilog=_examples(_EXAMPLES),
        formatter_class=layout,
    )
    parser.add_argument("--version", action="version", version=f"zluda {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    commands.add_parser("run", help=run.SUMMARY)
    for name in COMMANDS:
        module = import_module(f"zluda.commands.{name}")
        description = module.__doc__ or ""
        command = commands.add_parser(
            name,
            help=description.partition("\n")[0],
            description=description,
            epilog=_examples(module.EXAMPLES),
            formatter_class=layout,
        )
        module.configure(command)
        command.set_defaults(main=module.main)
    return parser


def _examples(text: str) -> str:
    return "\n  ".join(["examples:", *text.strip().splitlines()])
