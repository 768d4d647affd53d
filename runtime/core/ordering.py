"""Gives commands to streams, with the waits that CUDA's legacy default stream implies."""

from runtime.backends.commands import Command, Kind, Signal, span
from runtime.core.records import ContextRecord, EventRecord, EventState, StreamRecord
from runtime.native import (
    address,
    atomic_add,
    atomic_load,
    call,
    i32,
    inline,
    local,
    native,
    sizeof,
    u8,
)


@native
def enqueue(stream: StreamRecord, command: Command) -> i32:
    """Gives a `Status`. An awaited command has ended by then."""
    context = ContextRecord.at(stream.context)
    take_turn(stream)
    status = i32(call(context.operations.submit, stream.queue, command))
    atomic_add(stream.commands, 1)
    if command.awaited:
        call(context.operations.finish, stream.queue, True)
    return status


@inline
def take_turn(stream: StreamRecord) -> None:
    """Make the stream wait for what anything that it is given now must wait for."""
    context = ContextRecord.at(stream.context)
    if address(stream) == context.legacy:
        _await_blocking_streams(context)
    elif stream.blocking:
        _await_legacy_stream(context, stream)


@native
def mark_quietly(stream: StreamRecord, marker: int) -> None:
    """Without taking a turn, which would order streams that the application has not."""
    submit = ContextRecord.at(stream.context).operations.submit
    call(submit, stream.queue, _signal(local(Signal), Kind.MARK, marker))


@native
def replay(stream: StreamRecord, start: int, end: int) -> i32:
    """Enqueue the commands that lie between two addresses, each taking its `span`."""
    status = i32(0)
    while start < end and not status:
        status = enqueue(stream, Command.at(start))
        start += span(Command.at(start))
    return status


@native
def record_event(stream: StreamRecord, event: EventRecord) -> i32:
    event.state = EventState.RECORDED
    return enqueue(stream, _signal(local(Signal), Kind.MARK, event.marker))


@native
def await_event(stream: StreamRecord, event: EventRecord) -> i32:
    return enqueue(stream, _signal(local(Signal), Kind.WAIT, event.marker))


@native
def finish_stream(stream: StreamRecord, wait: bool) -> bool:
    context = ContextRecord.at(stream.context)
    if address(stream) == context.legacy:
        _await_blocking_streams(context)
    return u8(call(context.operations.finish, stream.queue, wait)) != 0


@native
def finish_context(context: ContextRecord, wait: bool) -> bool:
    link = atomic_load(context.streams)
    while link and u8(call(context.operations.finish, StreamRecord.at(link).queue, wait)):
        link = StreamRecord.at(link).next
    return not link


@native
def follow_all(context: ContextRecord, follower: StreamRecord) -> None:
    link = atomic_load(context.streams)
    while link:
        follow(context, follower, StreamRecord.at(link))
        link = StreamRecord.at(link).next


@native
def reach_marker(context: ContextRecord, marker: int, wait: bool) -> bool:
    return u8(call(context.operations.reach, marker, wait)) != 0


@inline
def _await_blocking_streams(context: ContextRecord) -> None:
    link = atomic_load(context.streams)
    while link:
        stream = StreamRecord.at(link)
        commands = atomic_load(stream.commands)
        if stream.blocking and commands != stream.awaited_by_legacy:
            follow(context, StreamRecord.at(context.legacy), stream)
            stream.awaited_by_legacy = commands
        link = stream.next


@inline
def _await_legacy_stream(context: ContextRecord, stream: StreamRecord) -> None:
    legacy = StreamRecord.at(context.legacy)
    commands = atomic_load(legacy.commands)
    if commands != stream.legacy_awaited:
        follow(context, stream, legacy)
        stream.legacy_awaited = commands


@native
def follow(context: ContextRecord, follower: StreamRecord, leader: StreamRecord) -> None:
    """Needs no lock: at worst, a racing thread causes a second wait, or one for later work."""
    mark_quietly(leader, leader.marker)
    wait = _signal(local(Signal), Kind.WAIT, leader.marker)
    call(context.operations.submit, follower.queue, wait)


@inline
def _signal(signal: Signal, kind: int, marker: int) -> Command:
    signal.head.kind, signal.head.size, signal.marker = kind, sizeof(Signal), marker
    return signal.head
