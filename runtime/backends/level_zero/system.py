"""What the kernel tells of Intel GPUs, without any library of Intel's."""

import os
from contextlib import suppress

from runtime import libc
from runtime.backends.contract import Unavailable
from runtime.backends.gpu.vendor import library_stamp

LOADER = "libze_loader.so.1"
INTEL = 0x8086
INSTALL = "install Intel's compute runtime 24.35 or later (libze1 and libze-intel-gpu1)"

_NODES = "/sys/class/drm"
_DRIVER = "libze_intel_gpu.so.1"
_SETTINGS = "ZE_AFFINITY_MASK", "ZE_FLAT_DEVICE_HIERARCHY", "ZE_ENABLE_ALT_DRIVERS"


def explain_absence(problem: str, advice: str) -> Unavailable:
    """Level Zero cannot tell a missing GPU, or a forbidden one, from a missing driver."""
    files = _device_files()
    if not files:
        problem = "there is no Intel GPU"
        advice = "it needs the i915 or xe driver; or use --backend cpu"
    elif not any(os.access(file, os.F_OK) for file in files):
        problem = f"the Intel GPU is out of reach: {min(files)} does not exist"
        advice = "a container needs --device /dev/dri"
    elif not any(map(_is_permitted, files)):
        problem = f"you may not use the Intel GPU: {min(files)} denies permission"
        advice = "run `sudo usermod -aG render $USER`, and log in again"
    return Unavailable(f"{problem}\n  help: {advice}")


def stamp() -> str:
    gpus = [(model, _is_permitted(file)) for file, model in _device_files().items()]
    settings = [libc.setting(name) for name in _SETTINGS]
    return repr((gpus, library_stamp([LOADER, _DRIVER]), settings)) if gpus else ""


def _device_files() -> dict[str, int]:
    """With the model of each."""
    files = {}
    with suppress(OSError):
        for node in sorted(os.listdir(_NODES)):
            if node.startswith("renderD") and _read_number(node, "vendor") == INTEL:
                files[f"/dev/dri/{node}"] = _read_number(node, "device")
    return files


def _read_number(node: str, name: str) -> int:
    with suppress(OSError), open(f"{_NODES}/{node}/device/{name}", "rb") as file:
        return int(file.read(), 16)
    return 0


def _is_permitted(file: str) -> bool:
    return os.access(file, os.R_OK | os.W_OK)
