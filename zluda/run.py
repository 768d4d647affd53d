"""`zluda-run`. It precedes every program, so it reads its few options without `argparse`."""

import os
import sys

from zluda import __version__, automatic, settings
from zluda.search_path import prefer_own_packages
from zluda.settings import UsageError

SUMMARY = "Run an unmodified CUDA program without an NVIDIA GPU."
_HELP = f"""\
usage: zluda-run [OPTION...] [--] APP [ARG...]

{SUMMARY}

options, with the environment variables that stand for them:
  --backend B               where kernels run          ZLUDA_BACKEND
                            ({", ".join(settings.BACKENDS)})
  --compute-capability X.Y  what the device reports    ZLUDA_COMPUTE_CAPABILITY
  --cpu-devices N           split the CPU into N       ZLUDA_CPU_DEVICES
  --check-memory            stop at a stray access     ZLUDA_CHECK_MEMORY
  --trace FILE              write a Chrome trace       ZLUDA_TRACE
  --verify                  compare a GPU with the CPU ZLUDA_VERIFY
  --cache-dir DIR           where translations stay    ZLUDA_CACHE_DIR
  --version, --help

examples:
  zluda-run ./app --size 1024
  zluda-run --compute-capability 7.5 python train.py
  zluda-run --trace app.json ./app      open app.json in Perfetto
  zluda check ./app                     ask beforehand whether it will run"""

_TRACE_BEGUN = "ZLUDA_TRACE_BEGUN"
_USAGE_STATUS = 2
_FAILURE_STATUS = 125  # As `env` and `timeout` say that the failure is theirs, not the program's.


def main(words: list[str] | None = None) -> int:
    """Returns only if the program was not started."""
    try:
        options, command = _parse(sys.argv[1:] if words is None else words)
        variables = settings.resolve(options)
    except UsageError as error:
        return _fail(error, _USAGE_STATUS)
    os.environ.update(variables)

    prefer_own_packages()
    from interceptor.errors import InterceptorError
    from interceptor.launch import launch

    try:
        variables |= _choose_backend(variables)
        launch(command, variables | _begin_trace(variables.get("ZLUDA_TRACE")))
    except UsageError as error:
        return _fail(error, _USAGE_STATUS)
    except InterceptorError as error:
        return _fail(error, error.status)
    except OSError as error:
        return _fail(error, _FAILURE_STATUS)
    except KeyboardInterrupt:
        return 130


def _choose_backend(variables: dict[str, str]) -> dict[str, str]:
    backend = variables.get("ZLUDA_BACKEND", "auto")
    if variables.get("ZLUDA_CHECK_MEMORY"):
        if backend not in ("auto", "cpu"):
            raise UsageError(f"--check-memory works on the CPU, not with --backend {backend}")
        backend = "cpu"
    chosen = automatic.variables_for(backend)
    if variables.get("ZLUDA_VERIFY") and chosen.get("ZLUDA_BACKEND", "cpu") == "cpu":
        raise UsageError("--verify compares a GPU with the CPU, and this run has no GPU")
    return chosen


def _begin_trace(path: str | None) -> dict[str, str]:
    """Every process of a run adds to one file, so only the outermost `zluda-run` empties it."""
    if path is None or os.environ.get(_TRACE_BEGUN) == path:
        return {}
    from runtime.observe import trace_file

    trace_file.create(path)
    return {_TRACE_BEGUN: path}


def _parse(words: list[str]) -> tuple[dict[str, str | None], list[str]]:
    options: dict[str, str | None] = dict.fromkeys(settings.OPTIONS)
    remaining = list(words)
    while remaining and remaining[0].startswith("-"):
        word = remaining.pop(0)
        if word == "--":
            break
        if word in ("-h", "--help", "--version"):
            print(f"zluda {__version__}" if word == "--version" else _HELP)
            sys.exit()
        option, joined, value = word.partition("=")
        if option not in options:
            raise UsageError(f"unknown option {option!r}\n  help: zluda-run --help lists them")
        if option in settings.FLAGS:
            if joined:
                raise UsageError(f"{option} takes no value")
            options[option] = "1"
            continue
        options[option] = value if joined or not remaining else remaining.pop(0)
        if not options[option]:
            raise UsageError(f"{option} needs a value")
    if not remaining:
        raise UsageError("no program to run\n  usage: zluda-run [OPTION...] [--] APP [ARG...]")
    return options, remaining


def _fail(error: Exception, status: int) -> int:
    print(f"zluda: {error}", file=sys.stderr)
    return status
