"""The calls that must cost nanoseconds, in native code.

A shortcut serves the common case and otherwise declines. The Python function of the same name then
runs, so errors, first uses, captures and tracing are all dealt with there.
"""

from runtime.api.hot import (
    events,
    functions,
    launches,
    memory,
    ordering,
    pointers,
    state,
    transfers,
)
from runtime.native import Native

MODULES = events, functions, launches, memory, ordering, pointers, state, transfers

SHORTCUTS = {
    name: function
    for module in MODULES
    for name, function in vars(module).items()
    if name.startswith("cu") and isinstance(function, Native)
}
"""Each also serves the other names that its Python function has."""

NATIVE_ONLY = {
    "__cudaPushCallConfiguration": launches.push_configuration,
    "__cudaPopCallConfiguration": launches.pop_configuration,
}
