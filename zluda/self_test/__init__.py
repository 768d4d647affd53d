"""Runs kernels with known answers on a back end's devices, and remembers how that went."""

import os
import sys
from contextlib import suppress

from runtime import cache, fingerprints
from runtime.backends import registry
from zluda.search_path import PRODUCT_ROOT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from zluda.reports import SelfTest

_PATIENCE_SECONDS = 120
_START = "import sys; sys.path.append(sys.argv.pop(1)); from zluda.{} import main; sys.exit(main())"


def run(backend: str) -> "SelfTest":
    """In a process of its own, under `zluda-run`, since a bad driver may crash or hang."""
    import json
    import subprocess

    from zluda.reports import SelfTest, SelfTestResult

    launcher, program = (
        [sys.executable, "-Ic", _START.format(module), PRODUCT_ROOT]
        for module in ("run", "self_test.program")
    )
    ignored = "CUDA_VISIBLE_DEVICES", "ZLUDA_TRACE", "ZLUDA_VERIFY", "ZLUDA_COMPUTE_CAPABILITY"
    with subprocess.Popen(
        [*launcher, "--backend", backend, *program],
        env={name: value for name, value in os.environ.items() if name not in ignored},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="backslashreplace",
    ) as process:
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=_PATIENCE_SECONDS)
        hung = process.poll() is None
        process.kill()
        output, errors = process.communicate()
    lines = [line for line in output.splitlines() if line.startswith("[")]
    results = [SelfTestResult(*json.loads(line)) for line in lines]
    errors = errors.removeprefix("zluda: ").rstrip()
    if hung:
        problem = f"the self-test did not end in {_PATIENCE_SECONDS} seconds"
    elif process.returncode:
        problem = f"the self-test ended with status {process.returncode}"
    elif failed := [each for each in results if each.problem]:
        problem = f"GPU {failed[0].device} fails the self-test ({failed[0].check})"
    else:
        problem = "" if results else errors or "there is no device"
    if stamp := registry.find(backend).stamp():
        with suppress(OSError):
            _store().write(_key(backend, stamp), os.fsencode(problem))
    return SelfTest(backend, results, problem or None, errors)


def problem_of(backend: str, stamp: str) -> str:
    """Why the back end failed the self-test, or nothing. It is run only if it has not been."""
    known = _store().read(_key(backend, stamp))
    return run(backend).problem or "" if known is None else os.fsdecode(known)


def _store() -> cache.Store:
    return cache.Store(fingerprints.installation())


def _key(backend: str, stamp: str) -> str:
    return cache.digest("self-test", backend, stamp, os.uname().release)
