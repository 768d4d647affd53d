"""Answers `zluda attach`, which starts a recording and then polls it."""

import ctypes
import json
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from runtime.core.devices import SYSTEM
from runtime.core.libraries import Library
from runtime.core.modules import Module
from runtime.observe.events import CALL, Event
from runtime.observe.recorder import RECORDER
from runtime.translation import Image, TranslationFailure

_LEASE_SECONDS = 30
"""A recording that nobody has polled for this long stops: `attach` may have been killed."""
_MOST_EVENTS = 100_000


class Recording:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.dropped = 0
        self.expiry = time.monotonic() + _LEASE_SECONDS
        self.loaded: set[Image] = set()
        """The images that came since the last request for them, and that may have gone again."""

    def take(self, events: list[Event]) -> None:
        if time.monotonic() > self.expiry:
            _stop()
        elif len(self.events) < _MOST_EVENTS:
            self.events += events
        else:
            self.dropped += len(events)
        if any(event.get("cat") == CALL and "Load" in event["name"] for event in events):
            self.loaded.update(module.code.image for module in Module.all())
            self.loaded.update(_library_images(registered=False))


_recording: Recording | None = None
_lent: list[object] = []
"""The memory that the last answer about modules pointed at."""


def answer(request: str) -> str:
    actions = {"start": _start, "stop": _stop, "poll": _poll, "modules": _modules}
    return json.dumps(actions[request]())


def _start() -> None:
    global _recording
    _stop()
    _recording = Recording()
    RECORDER.add_sink(_recording.take)


def _stop() -> None:
    global _recording
    if recording := _recording:
        _recording = None
        RECORDER.remove_sink(recording.take)


def _poll() -> object:
    if _recording is None:  # The lease runs out while `attach` is suspended.
        _start()
    recording = _recording or Recording()
    recording.expiry = time.monotonic() + _LEASE_SECONDS
    RECORDER.flush()
    events, recording.events = recording.events, []
    dropped, recording.dropped = recording.dropped, 0
    used = sum(device.used_bytes for device in SYSTEM.devices)
    total = sum(device.description.memory_bytes for device in SYSTEM.devices)
    memory = {"used": used, "total": total} if total else None
    return {"events": events, "memory": memory, "dropped": dropped}


def _modules() -> object:
    images = [module.code.image for module in Module.all()]
    images += _library_images(registered=True)
    if recording := _recording:
        images += recording.loaded
        recording.loaded = set()
    found = {}
    _lent[:] = images
    for image in images:
        for entry in image.every_entry():
            whole: Any = entry.payload.obj
            found[ctypes.cast(whole, ctypes.c_void_p).value] = (
                image.origin,
                memoryview(whole).nbytes,
            )
    return [(origin, start, size) for start, (origin, size) in found.items()]


def _library_images(registered: bool) -> Iterator[Image]:
    for library in Library.all():
        if registered or type(library) is Library:
            with suppress(TranslationFailure):
                yield library.read()
