"""Works out what `hooks/adopt.js` must do in a process, before anything in it is changed."""

import os
import pwd
import subprocess
import sys

from interceptor import agent, kit
from interceptor.attach.process import Process
from interceptor.attach.registration import find_registration
from interceptor.errors import InterceptorError
from interceptor.locate import find_library
from interceptor.locate.binary import Binary
from interceptor.plan import library_plan, make_plan
from interceptor.stand_ins import file_names
from runtime.cache import PRODUCT_ROOT

_PRINT_KIT = """import sys
sys.path.insert(0, sys.argv[1])
import interceptor.kit
print(interceptor.kit.current().folder)
"""


def plan_takeover(process: Process, environment: dict[str, str]) -> dict[str, object]:
    """The settings of `adopt.js` for a process that has no gate."""
    files = kit.current() if process.user == os.geteuid() else _kit_of_owner(process)
    plans, registrations = {}, []
    for path, base in process.modules.items():
        if not os.path.isfile(path) or not _may_use_cuda(binary := Binary(path)):
            continue
        if whole := library_plan(binary):
            plans[hex(base)] = whole
            continue
        library = find_library(binary)
        plans[hex(base)] = make_plan(binary, library)
        found = find_registration(binary, library)._asdict()
        registrations.append({key: [hex(base + each) for each in found[key]] for key in found})
    return {
        **agent.redirection(files.passive_gate),
        "environment": environment,
        "standIns": [f"{files.libraries}/{name}" for name in file_names()],
        "knownPlans": plans,
        "registrations": registrations,
    }


def _may_use_cuda(binary: Binary) -> bool:
    """Looser than the gate's test, which has the last word."""
    if binary.soname in ("libc.so.6", "libcuda.so.1"):
        return binary.soname == "libcuda.so.1"
    return any(name in binary.dynamic_strings for name in (b"dlvsym", b"__cudaRegister"))


def _kit_of_owner(process: Process) -> kit.Kit:
    """It could not read root's cache, and root must not write to its owner's."""
    try:
        home = pwd.getpwuid(process.user).pw_dir
        builder = subprocess.run(
            [sys.executable, "-Ic", _PRINT_KIT, PRODUCT_ROOT],
            env={"HOME": home, **{k: v for k, v in os.environ.items() if k == "ZLUDA_CACHE_DIR"}},
            user=process.user,
            group=process.group,
            extra_groups=[],
            cwd="/",
            capture_output=True,
        )
        problem = builder.stderr.decode(errors="replace").strip().rpartition("Error: ")[2]
        if builder.returncode == 0:
            return kit.Kit(os.fsdecode(builder.stdout.rstrip(b"\n")))
    except (KeyError, OSError) as error:
        problem = str(error)
    raise InterceptorError(f"its owner, user {process.user}, cannot run zluda: {problem}")
