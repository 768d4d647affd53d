"""The process that the gate starts for one task. Its standard streams lead to the gate."""

import _signal  # type: ignore[import-not-found]
import os

from interceptor.errors import InterceptorError
from interceptor.kit import Kit

ATTACHED = b"attached; threads ended: %d"
"""The attacher's answer when it succeeds. Any other says why it did not."""
WRITES, END_OF_WRITES = b"\1writes ", b" 0 end"
"""Around the numbers that `gate/patching.py` reads."""


def main(folder: str, task: str, argument: str) -> None:
    os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)
    # Frida learns that its tracee has stopped from SIGCHLD, which arrives blocked or even ignored.
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
    _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
    answer = {"attach": _attach, "plan": _plan, "writes": _writes}[task](argument, Kit(folder))
    with open(1, "wb", closefd=False) as gate:
        gate.write(answer)
    os._exit(0)  # The application waits for our end, and there is nothing to tidy.


def _attach(request: str, kit: Kit) -> bytes:
    """`request` is the id of the thread that waits."""
    from interceptor.frida_link import Link
    from interceptor.retirement import other_threads, retire

    thread = int(request)
    try:
        link = Link()
        if not os.read(0, 1):  # The gate names us as its tracer first.
            return b""
        # If no other thread can start one meanwhile, then every new thread is Frida's.
        was_alone = not other_threads(thread)
        session = link.attach(thread)
        with open(kit.agent, encoding="utf-8") as source:
            agent = session.create_script(source.read(), "zluda")
        agent.load()
        agent.eternalize()
        session.detach()
        ended = retire(thread) if was_alone else 0
        if ended:
            link.abandon()
        else:
            link.close()
        return ATTACHED % ended
    except (InterceptorError, OSError) as error:
        return os.fsencode(f"cannot take over the CUDA calls of this program: {error}")


def _plan(request: str, kit: Kit) -> bytes:
    """`request` is where the plan should be kept, a colon, and the module's path."""
    from interceptor.kept_plans import make

    destination, _, path = request.partition(":")
    return make(path, destination)


def _writes(request: str, kit: Kit) -> bytes:
    """`request` is a process's id, and where in it a module and the gate's two entries are."""
    from interceptor.kept_plans import plan_for
    from interceptor.writes import Places, module_path, writes

    process, *places = map(int, request.split())
    try:
        plan = plan_for(module_path(process, places[0]), kit)
    except OSError as error:
        return os.fsencode(f"cannot take over the CUDA calls of this program: {error}")
    if "refusal" in plan:
        return os.fsencode(plan["refusal"])
    numbers = [
        number
        for start, data, protection in writes(plan, Places(*places))
        for number in (start, len(data), protection, *data)
    ]
    return WRITES + " ".join(map(str, numbers)).encode() + END_OF_WRITES
