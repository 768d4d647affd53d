"""Puts the scripts of `hooks/` together for Frida."""

import json
from pathlib import Path
from typing import cast

from interceptor.gate import attachment, entries, helpers, modules, refusals
from interceptor.kit import Kit
from runtime.cache import PRODUCT_ROOT
from runtime.native import Linked

GATE_EXPORTS = {
    "ask": helpers.ask,
    "beginAttaching": attachment.begin_attaching,
    "boot": entries.boot,
    "endAttaching": attachment.end_attaching,
    "holdsCuda": modules.holds_cuda,
    "libraryEntry": entries.LIBRARY_ENTRY,
    "refuse": refusals.refuse,
    "release": helpers.release,
    "stubs": entries.STUBS,
}
"""What the scripts use of the gate, by their names for it."""


def source(names: list[str], settings: dict[str, object]) -> str:
    """One script in which those named see `settings`, and what the earlier ones define."""
    parts = [Path(PRODUCT_ROOT, "hooks", f"{name}.js").read_text("utf-8") for name in names]
    return "\n".join([f"const settings = {json.dumps(settings)};", *parts])


def redirection(gate: str) -> dict[str, object]:
    """The settings of `redirect.js`, for the gate at this path."""
    return {
        "gate": gate,
        "symbols": {name: symbol(thing) for name, thing in GATE_EXPORTS.items()},
        "stubBytes": entries.STUB_BYTES,
        "plans": Kit.of_gate(gate).plans,
    }


def symbol(thing: object) -> str:
    """The name under which the gate exports a native function or a routine."""
    return cast(Linked, thing).symbol
