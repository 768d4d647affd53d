"""The implemented functions of both APIs, by subject. Each checks, and delegates to the core."""

from runtime.api.calls import (
    array_copies,
    arrays,
    batched_copies,
    capture,
    contexts,
    copies,
    devices,
    entry_points,
    errors,
    events,
    fills,
    functions,
    graph_launches,
    graph_nodes,
    graph_resources,
    graphs,
    interprocess,
    launches,
    linking,
    managed,
    memory,
    modules,
    node_queries,
    peers,
    piecemeal_launches,
    pointers,
    pools,
    properties,
    registration,
    stream_values,
    streams,
    textures,
    virtual_memory,
)
from runtime.api.declare import IMPLEMENTATIONS
from runtime.api.hot import NATIVE_ONLY
from runtime.api.table import Export

SUBJECTS = (
    errors,
    entry_points,
    devices,
    properties,
    contexts,
    memory,
    pools,
    virtual_memory,
    pointers,
    copies,
    fills,
    arrays,
    array_copies,
    textures,
    streams,
    events,
    registration,
    modules,
    linking,
    functions,
    launches,
    capture,
    graphs,
    graph_nodes,
    graph_launches,
    batched_copies,
    graph_resources,
    interprocess,
    managed,
    node_queries,
    peers,
    piecemeal_launches,
    stream_values,
)

__all__ = ["IMPLEMENTATIONS", "SUBJECTS", "is_implemented"]


def is_implemented(export: Export) -> bool:
    return export.meaning in IMPLEMENTATIONS or export.meaning in NATIVE_ONLY
