"""Follows an attached process: the live view, the trace and the dump of `zluda attach`."""

import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from interceptor.attach.attachment import Attachment
from interceptor.attach.messages import Image, Report
from runtime.cache import digest
from runtime.observe import trace_file
from zluda import terminal
from zluda.activity import Activity, readable
from zluda.output_files import Names, write_file
from zluda.reports import Request

_REDRAW_SECONDS = 1.0
_WAKE_SECONDS = 0.05
_LAST_REPORT_SECONDS = 5.0
_LINES_ABOVE_ROWS = 6
# The other screen, without line wrapping; and back.
_OPEN_SCREEN, _CLOSE_SCREEN = "\x1b[?1049h\x1b[?7l", "\x1b[?7h\x1b[?1049l"
_CLEAR_SCREEN = "\x1b[H\x1b[J"


def watch(attachment: Attachment, duration: float, trace: str | None, dump: str | None) -> None:
    title = f"process {attachment.pid} {attachment.state().value}"
    terminal.complain(title)
    activity = Activity()
    if trace:
        trace_file.create(trace)
    file = trace_file.TraceFile(trace) if trace else None
    with ExitStack() as stack:
        keep_image = stack.enter_context(_dumping(dump)) if dump else None
        redraw = stack.enter_context(_live_view(title, activity))
        for message in _messages(attachment, duration):
            if isinstance(message, Image) and keep_image:
                keep_image(message)
            elif isinstance(message, Report):
                activity.add(message)
                if file:
                    file.add({**each, "name": readable(each["name"])} for each in message.events)
            redraw()
    activity.show_all()
    if activity.dropped:
        missed = terminal.count(activity.dropped, "event")
        terminal.complain(f"{missed} came faster than they could be reported, and are left out")


def _messages(attachment: Attachment, duration: float) -> Iterator[Report | Image | None]:
    """Until the process ends or has been detached from. None marks that time has passed."""
    deadline = time.monotonic() + duration

    def end_now(*_: object) -> None:
        nonlocal deadline
        deadline = 0

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, end_now)
    try:
        while time.monotonic() < deadline:
            yield attachment.receive(_WAKE_SECONDS)
        attachment.detach()
        while message := attachment.receive(_LAST_REPORT_SECONDS):
            yield message
    except EOFError:
        return


@contextmanager
def _live_view(title: str, activity: Activity) -> Iterator[Callable[[], None]]:
    if not sys.stdout.isatty():
        yield lambda: None
        return
    due = 0.0

    def redraw() -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _REDRAW_SECONDS
            print(end=_CLEAR_SCREEN)
            terminal.say(f"{title}. Ctrl-C detaches.", terminal.BOLD)
            activity.show_recent(max(shutil.get_terminal_size().lines - _LINES_ABOVE_ROWS, 1))

    print(end=_OPEN_SCREEN)
    try:
        yield redraw
    finally:
        print(end=_CLOSE_SCREEN, flush=True)


@contextmanager
def _dumping(folder: str) -> Iterator[Callable[[Image], None]]:
    """Images wait as files of their own, and are then unpacked as `zluda dump` would."""
    from zluda.inspection import inspect

    names, paths, seen = Names(), [], set()

    def keep(image: Image) -> None:
        identity = digest(image.data or image.origin)
        if identity not in seen:
            seen.add(identity)
            name = names.claim(os.path.basename(image.origin))
            paths.append(write_file(scratch, name, image.data) if image.data else image.origin)

    with tempfile.TemporaryDirectory() as scratch:
        yield keep
        files = inspect(paths, Request(kernel_limit=-1, folder=folder))
        entries = [entry for file in files for module in file.modules for entry in module.entries]
    written = terminal.count(sum(entry.file is not None for entry in entries), "file")
    terminal.complain(f"wrote {written} to {folder}")
