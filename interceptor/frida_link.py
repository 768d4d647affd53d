"""A session with Frida's agent in one process.

This uses Frida's extension module alone. Its package, with asyncio, takes three times as long to
import, and the attacher runs before every program.
"""

import os
import time
from _thread import start_new_thread
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder

from interceptor.errors import InterceptorError
from interceptor.isolation import deny_connections

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PATIENCE_SECONDS = 15
_YAMA_SETTING = "/proc/sys/kernel/yama/ptrace_scope"
_abandoned: list["Link"] = []


class Link:
    """Frida's threads start here, after which this process can connect to nothing."""

    def __init__(self) -> None:
        deny_connections()
        os.environ["XDG_CONFIG_HOME"] = os.devnull  # It would make a folder there, for phones.
        self.frida = _extension_module()
        self._manager = self.frida.DeviceManager()  # A device is gone once its manager is.
        self._device = self._manager.get_device_matching(lambda each: each.type == "local", 0)

    def attach(self, thread: int) -> "Any":
        """A session. Frida borrows `thread` to load its agent, so that one should hold no lock."""
        require_untraced(thread)
        limit = self.frida.Cancellable()
        start_new_thread(_cancel_in_time, (limit,))
        limit.push_current()
        try:
            return self._device.attach(thread)
        except self.frida.PermissionDeniedError:
            raise forbidden() from None
        except Exception as error:
            raise InterceptorError(f"Frida failed to attach: {error}") from None
        finally:
            limit.pop_current()

    def close(self) -> None:
        """Once its agent has left, Frida borrows the thread again to free some memory. If this
        process ended meanwhile, the thread would crash."""
        self._manager.close()

    def abandon(self) -> None:
        """For an agent without threads. Closing, which collecting does too, would wait for it."""
        _abandoned.append(self)


def _cancel_in_time(limit: "Any") -> None:
    time.sleep(_PATIENCE_SECONDS)
    limit.cancel()


def _extension_module() -> "Any":
    package = PathFinder.find_spec("frida")
    if package is None or package.origin is None:
        raise InterceptorError("the package frida is not installed", "install zluda again")
    path = f"{os.path.dirname(package.origin)}/_frida.abi3.so"
    loader = ExtensionFileLoader("_frida", path)
    return loader.create_module(ModuleSpec("_frida", loader, origin=path))


def require_untraced(thread: int) -> None:
    """Frida would only time out."""
    with open(f"/proc/{thread}/status", "rb") as status:
        tracer = next(int(line.split()[1]) for line in status if line.startswith(b"TracerPid:"))
    if tracer:
        raise InterceptorError(
            f"a debugger or tracer (process {tracer}) is already using ptrace on it",
            "detach the debugger first",
        )


def forbidden() -> InterceptorError:
    scope = "0"
    if os.path.exists(_YAMA_SETTING):
        with open(_YAMA_SETTING) as setting:
            scope = setting.read().strip()
    if scope != "0":
        return InterceptorError(
            f"ptrace is forbidden (kernel.yama.ptrace_scope is {scope})",
            "run this as root, or allow it with `sudo sysctl kernel.yama.ptrace_scope=0`",
        )
    return InterceptorError(
        "ptrace is forbidden",
        "in a container, allow it with `--cap-add SYS_PTRACE`; a setuid program cannot be traced",
    )
