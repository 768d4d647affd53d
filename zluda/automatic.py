"""What `--backend auto` means: a GPU that has passed the self-test, or else the CPU."""

import os
import sys

_SIGNS = {"rocm": ["/dev/kfd"], "level-zero": ["/sys/module/i915", "/sys/module/xe"]}
"""For each back end, in order of preference: files, without one of which it has no device."""


def choose(backend: str) -> str:
    """On a machine without a GPU this imports nothing, and leaves `auto` to the runtime."""
    for name, signs in _SIGNS.items() if backend == "auto" else ():
        if not any(os.access(sign, os.F_OK) for sign in signs):
            continue
        from runtime.backends import registry
        from zluda import self_test, terminal

        if stamp := registry.find(name).stamp():
            if not (problem := self_test.problem_of(name, stamp)):
                return name
            backend = "cpu"
            terminal.say_lines(
                f"zluda: not using --backend {name}: {problem}\n"
                "  help: `zluda devices --self-test` tries again; --backend cpu silences this",
                sys.stderr,
            )
    return backend


def variables_for(backend: str) -> dict[str, str]:
    """What an application's environment needs in order to run on that back end."""
    backend = choose(backend)
    variables = {} if backend == "auto" else {"ZLUDA_BACKEND": backend}
    if backend == "rocm":
        # Streams that share a hardware queue take turns, and HIP has only 4. This leaves an
        # application CUDA's 8, beside the default stream and the runtime's own.
        variables["GPU_MAX_HW_QUEUES"] = os.environ.get("GPU_MAX_HW_QUEUES", "12")
    return variables
