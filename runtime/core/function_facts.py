"""What programs ask about a translated kernel, kept where native code finds it."""

from enum import IntEnum
from typing import Annotated

from runtime.core.records import FunctionRecord
from runtime.native import Array, Record, i32, inline, native, record, u32, u64

UNKNOWN = -1
_REMEMBERED = 31


class FunctionAttribute(IntEnum):
    MAX_THREADS_PER_BLOCK = 0
    SHARED_SIZE_BYTES = 1
    CONST_SIZE_BYTES = 2
    LOCAL_SIZE_BYTES = 3
    NUM_REGS = 4
    PTX_VERSION = 5
    BINARY_VERSION = 6
    CACHE_MODE_CA = 7
    MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
    PREFERRED_SHARED_MEMORY_CARVEOUT = 9
    CLUSTER_SIZE_MUST_BE_SET = 10
    REQUIRED_CLUSTER_WIDTH = 11
    REQUIRED_CLUSTER_HEIGHT = 12
    REQUIRED_CLUSTER_DEPTH = 13
    NON_PORTABLE_CLUSTER_SIZE_ALLOWED = 14
    CLUSTER_SCHEDULING_POLICY_PREFERENCE = 15


@record
class Facts(Record):
    attributes: Annotated[Array[i32], len(FunctionAttribute)]
    most_dynamic_shared: int
    """That the application may allow it."""
    occupancies: Annotated[Array[u64], _REMEMBERED]
    """Each has a question in its upper half and the answer in its lower, so no lock is needed."""


@inline
def facts_of(function: FunctionRecord) -> Facts:
    return Facts.at(function.facts)


@inline
def allows_shared(function: FunctionRecord, size: u64) -> bool:
    return size <= facts_of(function).attributes[FunctionAttribute.MAX_DYNAMIC_SHARED_SIZE_BYTES]


@native
def recall_blocks(function: FunctionRecord, threads: u32, shared: u64) -> int:
    """How many such blocks a multiprocessor holds, or `UNKNOWN`."""
    if threads > function.max_threads or not allows_shared(function, shared):
        return 0
    question = _question(threads, shared)
    entry = facts_of(function).occupancies[question % _REMEMBERED]
    return int(u32(entry)) if entry >> 32 == question else UNKNOWN


@native
def remember_blocks(function: FunctionRecord, threads: u32, shared: u64, blocks: u32) -> None:
    question = _question(threads, shared)
    facts_of(function).occupancies[question % _REMEMBERED] = question << 32 | blocks


@inline
def _question(threads: u32, shared: u64) -> u64:
    return shared << 11 | threads
