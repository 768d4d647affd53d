"""Watch a running process, or move it onto zluda.

A process that has not used CUDA yet runs on zluda from now on, also after this command has ended.
One that runs on zluda or on NVIDIA's driver is only watched. Ctrl-C leaves it running.
Exit status: 0; 1 if it cannot be attached to; 2 for a wrong option.
"""

import math
import os
from argparse import ArgumentParser, Namespace

from zluda import automatic, settings, terminal

EXAMPLES = """
zluda attach 4242                              a live view of its kernels and memory
zluda attach 4242 --duration 5 --trace t.json  five seconds of it, to open in Perfetto
zluda attach 4242 --duration 0 --dump out      the PTX and cubins that it has loaded
"""


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("pid", type=int, metavar="PID")
    add("--backend", metavar="B", help="where the kernels of a process that is moved will run")
    add("--trace", metavar="FILE", help="write a Chrome trace")
    add("--dump", metavar="DIR", help="write every loaded module as *.ptx and *.cubin")
    add("--duration", type=float, default=math.inf, metavar="SECONDS", help="detach after so long")


def main(arguments: Namespace) -> int:
    if not arguments.duration >= 0:
        raise settings.UsageError("--duration takes 0 or more seconds")
    trace = arguments.trace and settings.trace_file(arguments.trace)
    twins = {"--compute-capability": None, "--cache-dir": None}
    environment = settings.resolve({"--backend": arguments.backend, **twins})
    if arguments.backend:
        environment |= automatic.variables_for(arguments.backend)

    from interceptor.attach.attachment import Attachment
    from interceptor.attach.messages import Request
    from interceptor.errors import InterceptorError

    request = Request(arguments.pid, environment, bool(arguments.backend), bool(arguments.dump))
    if arguments.dump:
        os.makedirs(arguments.dump, exist_ok=True)
    try:
        attachment = Attachment(request)
        # The child is attaching already, while this is imported.
        from zluda.watching import watch

        watch(attachment, arguments.duration, trace, arguments.dump)
    except InterceptorError as error:
        terminal.complain_in_lines(str(error))
        return error.status
    return 0
