"""Measures cold translation: beside PoCL's build of the twins, and as a kernel grows."""

import gc
import tempfile
import time
from dataclasses import replace

from bench.sides import OURS, Side, Trial, opencl_sides
from bench.workloads import EVERYDAY
from runtime.backends.cpu.grid import LONG_ROWS
from tests.support.commands import ZLUDA_RUN, run
from translator.pipeline import compile_kernel
from translator.ptx import PtxModule

_ROUND = """
    ld.global.f32 %f1, [%rd1+{offset}]; fma.rn.f32 %f0, %f1, %f0, %f1; mul.rn.f32 %f1, %f0, %f1;
    cvt.rzi.u32.f32 %r1, %f1; xor.b32 %r2, %r2, %r1; shr.u32 %r1, %r2, 3; add.u32 %r2, %r2, %r1;
"""
_BRANCH = (
    "setp.lt.f32 %p, %f0, %f1; @%p bra L{offset}; st.global.u32 [%rd1+{offset}], %r2; L{offset}:"
)
_KERNEL = """.version 8.0 .target sm_80 .address_size 64
.visible .entry grown(.param .u64 data) {{
    .reg .pred %p; .reg .f32 %f<2>; .reg .b32 %r<3>; .reg .b64 %rd<2>;
    ld.param.u64 %rd0, [data]; mov.u32 %r0, %tid.x; mad.wide.u32 %rd1, %r0, 4, %rd0;
    {body}
    st.global.u32 [%rd1], %r2; ret;
}}"""


def cold_less_warm(trial: Trial, side: Side) -> float:
    """What the first run of a process takes longer than the second."""
    command, times = side.command(trial.kernel), []
    for _ in range(2):
        begin = time.perf_counter()
        run(*command, "plan", "0", env=side.environment, cwd=trial.folder).check_returncode()
        times.append(time.perf_counter() - begin)
    return times[0] - times[1]


def seconds_to_translate(piece: str, count: int) -> float:
    body = "".join(piece.format(offset=4096 * index) for index in range(count))
    module, begin = PtxModule(_KERNEL.format(body=body).encode()), time.perf_counter()
    compile_kernel(module, "grown", "cpu", LONG_ROWS)
    return time.perf_counter() - begin


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        caches = {"ZLUDA_CACHE_DIR": f"{folder}/ours", "POCL_CACHE_DIR": f"{folder}/pocl"}
        sides = [
            replace(s, environment={**s.environment, **caches}) for s in (OURS, opencl_sides()[1])
        ]
        run(ZLUDA_RUN, "true", env=caches)  # Builds what all programs share.
        trials = [Trial(name, workload(1)) for name, workload in EVERYDAY.items()]
        for side in sides:
            mean = sum(cold_less_warm(trial, side) for trial in trials) / len(trials)
            print(f"first run of a twin, {side.name:6} {mean:6.3f} s longer than the second")
    gc.disable()  # The worker all but does.
    seconds_to_translate(_ROUND, 1)
    for title, piece in (("one block", _ROUND), ("branches", _ROUND + _BRANCH)):
        short, long = (seconds_to_translate(piece, count) for count in (200, 2000))
        print(f"{title:10} {short:5.2f} s, ten times the code {long:5.2f} s: {long / short:.1f}x")


if __name__ == "__main__":
    main()
