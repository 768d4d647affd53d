"""The conversation with the agent. It runs in a child of `zluda attach`: see `attachment.py`."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from interceptor import agent
from interceptor.attach.messages import Image, Report, Request, State
from interceptor.attach.parking import quiet_thread
from interceptor.attach.process import Process
from interceptor.errors import InterceptorError
from interceptor.frida_link import Link

_REPORT_SECONDS = 0.2


class _Gone(Exception):
    """The process has ended, or has replaced its program."""


def serve(request: Request, command: Connection) -> None:
    """Sends the `State`, and then reports and images until `command` speaks or closes."""
    process = Process(request.pid)
    # Whatever can refuse should do so before the process is touched.
    plan = None if process.gate or process.driver else _plan_takeover(process, request)
    session = _Session(process, command)
    try:
        session.watch(session.begin(request, plan))
    except _Gone:
        raise InterceptorError("it ended meanwhile") from None
    finally:
        session.end()


class _Session:
    def __init__(self, process: Process, command: Connection) -> None:
        self._process = process
        self._command = command
        self._inbox: SimpleQueue[tuple[dict[str, Any], bytes | None] | None] = SimpleQueue()
        self._agent_stays = False
        self._link = Link()
        with quiet_thread(process) as thread:
            self._session = self._link.attach(thread)
        self._session.on("detached", lambda *_: self._inbox.put(None))
        self._watcher: Any = None
        self._read_report: Callable[[dict[str, Any]], Report] = lambda fields: Report(**fields)

    def begin(self, request: Request, plan: dict[str, object] | None) -> State:
        process = self._process
        if process.gate:
            # Under `zluda-run` it may have had no use for the agent so far.
            self._adopt(request, agent.redirection(process.gate))
            return State.OURS
        probe = process.driver and self._load(["driver"], {"driver": process.driver})
        if probe and self._call(probe, "isInitialized"):
            self._hook_driver(request)
            return State.NVIDIA
        self._adopt(request, plan or _plan_takeover(process, request))
        return State.TAKEN_OVER

    def watch(self, state: State) -> None:
        self._tell(state)
        if state is State.NVIDIA:
            # The driver does not list its modules; those from before are in these files.
            for path in self._process.modules.keys() - {self._process.driver}:
                self._tell(Image(path, None))
        with suppress(_Gone):
            while not self._command.poll(_REPORT_SECONDS):
                self._call(self._watcher, "report")

    def end(self) -> None:
        """Returns once the agent has left, since two that overlap would undo each other's hooks."""
        frida = self._link.frida
        with suppress(_Gone, InterceptorError):
            if self._watcher:
                self._call(self._watcher, "finish")
        self._process.await_progress()
        with suppress(frida.InvalidOperationError, frida.TransportError):
            self._session.detach()
        if not self._agent_stays:
            self._link.close()

    def _adopt(self, request: Request, plan: dict[str, object]) -> None:
        adopter = self._load(["libc", "gate", "redirect", "adopt"], plan)
        self._agent_stays = self._call(adopter, "adopt")
        if self._agent_stays:
            adopter.eternalize()
        settings = {**agent.redirection(str(plan["gate"])), "wantsImages": request.wants_images}
        self._watcher = self._load(["libc", "gate", "watch_runtime", "watch"], settings)

    def _hook_driver(self, request: Request) -> None:
        if request.names_backend:
            raise InterceptorError(
                "--backend cannot move it: its memory and kernels are already on NVIDIA's driver",
                "leave --backend out to watch it, or start it again with `zluda-run`",
            )
        from interceptor.attach.driver_calls import describe_calls, read_report

        self._read_report = partial(read_report, self._process.pid)
        self._watcher = self._load(
            ["libc", "driver", "stopwatch", "watch_driver", "watch"],
            {
                "driver": self._process.driver,
                "calls": describe_calls(),
                "wantsImages": request.wants_images,
            },
        )

    def _call(self, script: Any, name: str) -> Any:
        """Calls one of the script's `rpc.exports`, and meanwhile passes on what it sends."""
        try:
            script.post(json.dumps(["frida:rpc", 0, "call", name, []]))
        except self._link.frida.InvalidOperationError:
            self._inbox.put(None)
        while item := self._inbox.get():
            match item[0].get("payload"):
                case ["frida:rpc", _, "ok", *result]:
                    return result[0] if result else None
                case ["frida:rpc", _, "error", problem, *_]:
                    raise InterceptorError(problem)
            self._pass_on(*item)
        self._inbox.put(None)  # For the next call.
        raise _Gone

    def _tell(self, message: State | Report | Image) -> None:
        """If `attach` has died, the detach must go on all the same."""
        with suppress(ConnectionError):
            self._command.send(message)

    def _load(self, names: list[str], settings: dict[str, object]) -> Any:
        frida = self._link.frida
        try:
            script = self._session.create_script(agent.source(names, settings), "zluda")
            script.on("message", lambda text, data: self._inbox.put((json.loads(text), data)))
            script.load()
        except (frida.InvalidOperationError, frida.TransportError):
            raise _Gone from None
        return script

    def _pass_on(self, message: dict[str, Any], data: bytes | None) -> None:
        match message:
            case {"type": "error", "description": problem}:
                raise InterceptorError(f"the agent failed: {problem}")
            case {"payload": {"type": "report", "text": text}}:
                self._tell(self._read_report(json.loads(text)))
            case {"payload": {"type": "image", "origin": origin}}:
                self._tell(Image(origin, data))
            case {"payload": {"type": "file", "origin": path}}:
                self._tell(Image(str(self._process.folder / "cwd" / path), None))


def _plan_takeover(process: Process, request: Request) -> dict[str, object]:
    from interceptor.attach.takeover import plan_takeover  # With numpy and capstone.

    return plan_takeover(process, request.environment)
