"""The arguments of /dev/kfd's ioctls, as Linux lays them out."""

import struct
from types import SimpleNamespace

OPENING_REQUEST = 0x80084B01
"""`get_version`, with which the runtime begins."""


class Layout:
    """A C structure, written as fields that each begin with their `struct` code."""

    def __init__(self, fields):
        codes, self._names = zip(*(field.split(":") for field in fields.split()), strict=True)
        self._struct = struct.Struct("<" + "".join(codes))
        self.size = self._struct.size

    def read(self, memory, address):
        values = self._struct.unpack(memory.read(address, self.size))
        return SimpleNamespace(**dict(zip(self._names, values, strict=True)))

    def write(self, memory, address, fields):
        memory.write(address, self._struct.pack(*(getattr(fields, name) for name in self._names)))


_MAPPING = "Q:handle Q:gpus I:gpu_count I:done_count"
IOCTLS = {
    0x01: ("get_version", Layout("I:major I:minor")),
    0x02: (
        "create_queue",
        Layout(
            "Q:ring Q:write_pointer Q:read_pointer Q:doorbell I:ring_size I:gpu I:kind "
            "I:percentage I:priority I:queue"
        ),
    ),
    0x03: ("destroy_queue", Layout("I:queue")),
    0x05: ("get_clock_counters", Layout("Q:gpu_clock Q:cpu_clock Q:system_clock Q:frequency")),
    0x08: ("create_event", Layout("Q:page I:trigger I:kind I:auto_reset I:node I:event I:slot")),
    0x09: ("destroy_event", Layout("I:event")),
    0x0A: ("set_event", Layout("I:event")),
    0x0B: ("reset_event", Layout("I:event")),
    0x0C: ("wait_events", Layout("Q:events I:count I:for_all I:milliseconds I:timed_out")),
    0x14: ("get_apertures", Layout("Q:apertures I:count")),
    0x16: ("allocate", Layout("Q:address Q:size Q:handle Q:offset I:gpu I:flags")),
    0x17: ("free", Layout("Q:handle")),
    0x18: ("map", Layout(_MAPPING)),
    0x19: ("unmap", Layout(_MAPPING)),
    0x20: ("share_range", Layout("Q:address Q:size I:is_query I:attribute_count")),
    0x21: ("set_xnack_mode", Layout("i:enabled")),
    0x23: ("get_available_memory", Layout("Q:available I:gpu")),
    0x80: ("import_shared", Layout("Q:handle Q:address Q:offset Q:name Q:unused I:gpu I:flags")),
    0x81: ("export_shared", Layout("Q:handle Q:name Q:unused I:gpu I:flags")),
    # Linux has this one on the render node. `preload.c` sends it here.
    0xFF: ("map_again", Layout("Q:handle Q:address Q:size I:index I:accessible")),
}
WITHOUT_EFFECT = {
    0x04: "set_memory_policy",
    0x07: "update_queue",
    0x11: "set_scratch_backing_va",
    0x12: "get_tile_config",
    0x13: "set_trap_handler",
    0x15: "acquire_vm",
    0x1A: "set_cu_mask",
    0x1E: "alloc_queue_gws",
    0x25: "runtime_enable",
}
"""These concern caches, images, scheduling and debugging, none of which is emulated."""
