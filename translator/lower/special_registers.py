"""The registers that PTX predefines."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from translator.ir import I32, I64, Op, Special
from translator.lower.terms import Term

if TYPE_CHECKING:
    from translator.lower.emitter import Emitter

Reader = Callable[["Emitter"], Term]

MAX_WARPS = 48
"""On one multiprocessor of compute capability 8.6."""
_GROUP_SCRATCH_BYTES = 288
_SHARED_GRAIN = 128
_RESERVED_BYTES = 1024
"""The shared memory that NVIDIA's driver keeps for itself in each block."""


def _special(special: Special) -> Reader:
    return lambda code: code.special(special)


def _constant(number: int) -> Reader:
    return lambda code: code.constant(number)


def _lane_mask(pattern: int, inverted: bool = False) -> Reader:
    """`pattern`, shifted up to the thread's own lane."""
    return lambda code: (pattern << code.special(Special.LANE)) ^ -int(inverted)


def _half(whole: Reader, index: int) -> Reader:
    return lambda code: whole(code).split(I32)[index]


def _group_scratch(code: Emitter) -> Term:
    """Where cooperative groups' tiles of several warps meet. They expect to find zeros there."""
    return Term(code, code.address(code.program.zeroed_shared("$groups", _GROUP_SCRATCH_BYTES)))


def _shared_bytes(code: Emitter) -> Term:
    return code.special(Special.DYNAMIC_SHARED_BYTES) + code.program.shared_bytes


def _clock(code: Emitter) -> Term:
    return code.op(Op.CLOCK, type=I64)


_workspace = _special(Special.GRID_WORKSPACE)

# Every cluster is one block, since no launch may ask for more.
_BY_AXIS = {
    "tid": "THREAD",
    "ntid": "BLOCK_SIZE",
    "ctaid": "BLOCK",
    "nctaid": "GRID_SIZE",
    "clusterid": "BLOCK",
    "nclusterid": "GRID_SIZE",
}
_IN_CLUSTER = {"cluster_ctaid": 0, "cluster_nctaid": 1}

VECTOR_REGISTERS = frozenset(f"%{register}" for register in (*_BY_AXIS, *_IN_CLUSTER))
SPECIAL_REGISTERS: dict[str, Reader] = {
    **{
        f"%{register}.{axis}": _special(Special[f"{special}_{axis.upper()}"])
        for register, special in _BY_AXIS.items()
        for axis in "xyz"
    },
    **{f"%{name}.{axis}": _constant(n) for name, n in _IN_CLUSTER.items() for axis in "xyz"},
    **{f"%{register}.w": _constant(0) for register in (*_BY_AXIS, *_IN_CLUSTER)},
    "%cluster_ctarank": _constant(0),
    "%cluster_nctarank": _constant(1),
    "%is_explicit_cluster": _constant(0),
    "%laneid": _special(Special.LANE),
    "%warpid": _special(Special.WARP),
    "%nwarpid": _constant(MAX_WARPS),
    "%smid": _special(Special.PROCESSOR),
    "%gridid": _special(Special.GRID_ID),
    "%nsmid": _special(Special.PROCESSOR_COUNT),
    "%lanemask_eq": _lane_mask(1),
    "%lanemask_ge": _lane_mask(-1),
    "%lanemask_gt": _lane_mask(-2),
    "%lanemask_lt": _lane_mask(-1, inverted=True),
    "%lanemask_le": _lane_mask(-2, inverted=True),
    "%clock": _half(_clock, 0),
    "%clock_hi": _half(_clock, 1),
    "%clock64": _clock,
    "%globaltimer": _clock,
    "%globaltimer_lo": _half(_clock, 0),
    "%globaltimer_hi": _half(_clock, 1),
    "%dynamic_smem_size": _special(Special.DYNAMIC_SHARED_BYTES),
    "%total_smem_size": lambda code: _shared_bytes(code) + (_SHARED_GRAIN - 1) & -_SHARED_GRAIN,
    "%aggr_smem_size": lambda code: _shared_bytes(code) + _RESERVED_BYTES,
    "%current_graph_exec": _constant(0),  # Only a graph that a kernel launched has one.
    "%reserved_smem_offset_1": _group_scratch,
    **{f"%envreg{number}": _constant(0) for number in range(32)},
    "%envreg1": _half(_workspace, 1),
    "%envreg2": _half(_workspace, 0),
    # Performance counters, which count nothing unless a profiler sets them up.
    **{f"%pm{number}{width}": _constant(0) for number in range(8) for width in ("", "_64")},
}
