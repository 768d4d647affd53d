"""AMD GPUs. This process is the kernel driver and the hardware, and the command is its child.

The command gets the real HIP runtime, and `preload.c`, which sends each `ioctl` on /dev/kfd here.
"""

import tempfile
from pathlib import Path

from tests.emulation import child, conda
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
        server = Server(f"{root}/driver", gpus)
        settings = {"EMULATED_FAMILY": str(topology.FAMILIES[device])}
        with child.started(command, root, settings, [hip / "lib"], [preload]) as process:
            while process.poll() is None:
                server.step()
    return process.returncode
