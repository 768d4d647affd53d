"""AMD GPUs. This process is the kernel driver and the hardware, and the command is its child.

The command gets the real HIP runtime, and `preload.c`, which sends each `ioctl` on /dev/kfd here.
"""

import os
import signal
import subprocess
import tempfile
from pathlib import Path

from tests.emulation import conda
from tests.emulation.kfd import topology
from tests.emulation.kfd.server import Server
from tests.support.toolkit import host_library

# What HIP loads, and no more, since the folder goes on the command's library path.
_PACKAGES = (
    *("hip-runtime-amd", "rocr-runtime", "rocm-comgr", "libllvm19", "libdrm", "libnuma"),
    *("elfutils", "libgcc", "libstdcxx", "libxml2-16", "icu", "libiconv"),
    *("libzlib", "zstd", "liblzma", "bzip2"),
)


def install_hip():
    return conda.install("hip", ["hip-runtime-amd=6.3.3"], _PACKAGES)


def run(device, count, command):
    hip = install_hip()
    preload = host_library(Path(__file__).with_name("preload.c"), f"-I{hip}/include")
    gpus = [topology.Gpu(device, index) for index in range(count)]
    with tempfile.TemporaryDirectory(prefix="emulate-") as root:
        topology.write(Path(root), gpus)
        # LD_PRELOAD has no quoting, and the checkout's path may hold a space.
        Path(root, "preload.so").symlink_to(preload)
        environment = {
            **os.environ,
            "EMULATED_ROOT": root,
            "EMULATED_FAMILY": str(topology.FAMILIES[device]),
            "LD_PRELOAD": _prepend(f"{root}/preload.so", "LD_PRELOAD"),
            "LD_LIBRARY_PATH": _prepend(f"{hip}/lib", "LD_LIBRARY_PATH"),
        }
        server = Server(f"{root}/driver", gpus)
        with subprocess.Popen(command, env=environment, close_fds=False) as child:
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, lambda number, _: child.send_signal(number))
            try:
                while child.poll() is None:
                    server.step()
            finally:
                child.kill()
    return child.returncode


def _prepend(entry, variable):
    return ":".join(filter(None, [entry, os.environ.get(variable)]))
