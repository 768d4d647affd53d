"""The implemented functions of both APIs, by subject. Each checks, and delegates to the core."""

from runtime.api.calls import (
    contexts,
    copies,
    devices,
    entry_points,
    errors,
    events,
    fills,
    functions,
    launches,
    memory,
    modules,
    pointers,
    properties,
    registration,
    streams,
)
from runtime.api.declare import IMPLEMENTATIONS

SUBJECTS = (
    errors,
    entry_points,
    devices,
    properties,
    contexts,
    memory,
    pointers,
    copies,
    fills,
    streams,
    events,
    registration,
    modules,
    functions,
    launches,
)

__all__ = ["IMPLEMENTATIONS", "SUBJECTS"]
