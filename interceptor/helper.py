"""The process that the gate starts for one task. Its standard streams lead to the gate."""

import _signal  # type: ignore[import-not-found]
import os

from interceptor.errors import InterceptorError

ATTACHED = b"attached; threads ended: %d"
"""The attacher's answer when it succeeds. Any other says why it did not."""


def main(agent_path: str, task: str, argument: str) -> None:
    os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)
    # Frida learns that its tracee has stopped from SIGCHLD, which arrives blocked or even ignored.
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
    _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
    answer = _attach(int(argument), agent_path) if task == "attach" else _plan(argument)
    with open(1, "wb", closefd=False) as gate:
        gate.write(answer)
    os._exit(0)  # The application waits for our end, and there is nothing to tidy.


def _attach(thread: int, agent_path: str) -> bytes:
    from interceptor.frida_link import Link
    from interceptor.retirement import other_threads, retire

    try:
        link = Link()
        if not os.read(0, 1):  # The gate names us as its tracer first.
            return b""
        # If no other thread can start one meanwhile, then every new thread is Frida's.
        was_alone = not other_threads(thread)
        session = link.attach(thread)
        with open(agent_path, encoding="utf-8") as source:
            agent = session.create_script(source.read(), "zluda")
        agent.load()
        agent.eternalize()
        session.detach()
        link.close()
        return ATTACHED % (retire(thread) if was_alone else 0)
    except (InterceptorError, OSError) as error:
        return os.fsencode(f"cannot take over the CUDA calls of this program: {error}")


def _plan(request: str) -> bytes:
    """`request` is where the plan should be kept, a colon, and the path of the module."""
    from contextlib import suppress

    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy would start a thread for every core.
    from interceptor.plan import plan_text
    from runtime.cache import write_atomically

    destination, _, path = request.partition(":")
    plan = plan_text(path).encode()
    with suppress(OSError):
        write_atomically(destination, plan)
    return plan
