"""Shortcuts for the attributes and the occupancy of kernels that have been translated."""

from runtime import libc
from runtime.api.hot.common import DECLINED, is_direct
from runtime.api.structures import FunctionAttributes
from runtime.core.encoding import find_function
from runtime.core.function_facts import UNKNOWN, Facts, FunctionAttribute, facts_of, recall_blocks
from runtime.core.records import FunctionRecord
from runtime.core.thread_record import ThreadRecord
from runtime.native import address, i32, inline, native, store, u32, u64
from runtime.status import Status

_COUNT = len(FunctionAttribute)


@native
def describe(result: FunctionAttributes, values: int, with_clusters: bool) -> None:
    """From the registers on, the structure has the attributes in the order of their numbers."""
    given = Facts.at(values).attributes
    result.max_threads = given[FunctionAttribute.MAX_THREADS_PER_BLOCK]
    result.shared_bytes = given[FunctionAttribute.SHARED_SIZE_BYTES]
    result.constant_bytes = given[FunctionAttribute.CONST_SIZE_BYTES]
    result.local_bytes = given[FunctionAttribute.LOCAL_SIZE_BYTES]
    first = FunctionAttribute.NUM_REGS
    end = _COUNT if with_clusters else FunctionAttribute.CLUSTER_SIZE_MUST_BE_SET
    libc.memcpy(address(result.registers), values + 4 * first, 4 * (end - first))


@native
def cudaFuncGetAttributes_v2(thread: ThreadRecord, result: FunctionAttributes, name: int) -> int:
    function = _translated(thread, name)
    if not address(result) or not address(function):
        return DECLINED
    describe(result, function.facts, True)
    return Status.SUCCESS


@native
def cuFuncGetAttribute(thread: ThreadRecord, result: int, attribute: u32, name: int) -> int:
    function = _translated(thread, name)
    if not result or not address(function) or attribute >= _COUNT:
        return DECLINED
    store(i32, result, facts_of(function).attributes[attribute])
    return Status.SUCCESS


@native
def cudaFuncSetAttribute(thread: ThreadRecord, name: int, attribute: u32, value: i32) -> int:
    function = _translated(thread, name)
    if not address(function):
        return DECLINED
    facts = facts_of(function)
    if attribute == FunctionAttribute.MAX_DYNAMIC_SHARED_SIZE_BYTES:
        allowed = 0 <= value <= facts.most_dynamic_shared
    else:
        allowed = attribute == FunctionAttribute.PREFERRED_SHARED_MEMORY_CARVEOUT
        allowed = allowed and facts.attributes[attribute] == value
    if not allowed:
        return DECLINED
    facts.attributes[attribute] = value
    return Status.SUCCESS


@native
def cudaOccupancyMaxActiveBlocksPerMultiprocessor(
    thread: ThreadRecord, result: int, name: int, threads: i32, shared_bytes: u64
) -> int:
    function = _translated(thread, name)
    if not result or not address(function) or threads <= 0:
        return DECLINED
    blocks = recall_blocks(function, threads, shared_bytes)
    if blocks == UNKNOWN:
        return DECLINED
    store(i32, result, blocks)
    return Status.SUCCESS


@inline
def _translated(thread: ThreadRecord, name: int) -> FunctionRecord:
    found = find_function(thread.context, name) if is_direct(thread.context) else 0
    return FunctionRecord.at(found if found and FunctionRecord.at(found).facts else 0)
