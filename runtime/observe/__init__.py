"""Watching a running application: `--trace`, and the requests of `zluda attach`.

The rest of this package is imported only when it is needed, to keep every other start short.
"""

import _json  # noqa: F401  # An extension module is safe to load only at boot, or not at all.

from runtime import libc


def begin() -> None:
    """Start the trace that the environment asks for, if any."""
    if path := libc.setting("ZLUDA_TRACE"):
        from runtime.observe.tracing import Tracing

        Tracing(path)


def serve(request: str) -> str:
    """Answer `start`, `poll`, `stop` or `modules` in JSON. `docs/runtime.md` has the answers."""
    from runtime.observe.attachment import answer

    return answer(request)
