"""The compiler for the native subset, judged by running what it compiles."""

import ctypes
import sys
from typing import Annotated

import pytest

from runtime import native as vocabulary
from runtime.native import (
    Array,
    Extern,
    Record,
    Routine,
    address,
    assembly,
    atomic_add,
    atomic_compare_exchange,
    atomic_load,
    call,
    f32,
    i32,
    inline,
    live,
    load,
    local,
    native,
    record,
    sizeof,
    static,
    store,
    u8,
    u32,
    u64,
)
from translator.ir import Op
from translator.link import link_library
from translator.native import SubsetError, compile_function, compile_library
from translator.native.intrinsics import bits, from_bits, op


@record
class Point(Record):
    x: i32
    marked: bool
    weight: f32


@record
class Figure(Record):
    count: u64
    points: Annotated[Array[Point], 4]
    text: Annotated[Array[u8], 32]


figure = static(Figure, "figure")
snprintf = Extern("snprintf", i32)


@native
def collatz_steps(number: int) -> u32:
    steps: u32 = 0
    while number != 1:
        number = number // 2 if number % 2 == 0 else 3 * number + 1
        steps += 1
    return steps


@native
def sum_skipping(start: i32, stop: i32) -> int:
    total = 0
    for index in range(start, stop, -3):
        if index in (4, 10) or 20 < index <= 26:
            continue
        if index < -5:
            break
        total += index
    return total


@inline
def ordered(left: u32, right: u32) -> tuple[u32, u32]:
    return min(left, right), max(left, right)


@native
def mix(left: u32, right: u32, signed: i32) -> u64:
    low, high = ordered(left, right)
    return u64(high * low) + (high >> 28) + u64(u32(signed >> 28)) + abs(signed) + low.bit_count()


@native
def fused(x: f32) -> f32:
    return op(Op.FMA, x, x, -1.0) + from_bits(bits(x) & 0x7F800000) + f32(i32(x * 1e10))


@native
def mark(target: Figure, index: int) -> Point:
    point = target.points[index]
    point.x -= 7
    point.marked = not point.marked
    atomic_add(target.count, 5)
    atomic_compare_exchange(target.count, 10, 99)
    return point


@native
def describe(number: int) -> i32:
    scratch = local(Figure)
    store(u32, address(scratch.points[1].x), number)
    total = load(u32, address(scratch) + Figure.points.offset + sizeof(Point))
    return snprintf(figure.text, 32, b"%d and %d", total, atomic_load(scratch.count))


add_steps = Routine(
    "add_steps", "push %rsi\ncall {steps}\npop %rsi\nadd %rsi, %rax\nret", steps=collatz_steps
)


@native
def through_assembly(number: int) -> int:
    return assembly("lea 1($1), $0", "=r,r", call(address(add_steps), number, 1000))


@pytest.fixture(scope="module", autouse=True)
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("subset") / "subset.so"
    path.write_bytes(link_library(compile_library([sys.modules[__name__]])))
    vocabulary.bind(ctypes.CDLL(str(path))._handle)


def test_loops_and_conditions():
    assert collatz_steps(27) == 111
    kept = [i for i in range(31, -6, -3) if i not in (4, 10) and not 20 < i <= 26]
    assert sum_skipping(31, -100) == sum(kept)


def test_integers_wrap_and_keep_their_sign():
    wrapped = 0xF0000001 * 7 % 2**32
    assert mix(0xF0000001, 7, -9) == wrapped + 15 + 0xFFFFFFFF + 9 + 3


def test_floats_and_ir_operations():
    assert fused(3.0) == ctypes.c_float(8.0 + 2.0 + 2.0**31).value


def test_records_are_shared_with_python():
    mine = Figure(count=5)
    point = mark(mine, 2)
    assert (mine.count, point.x, mine.points[2].marked) == (99, -7, True)


def test_statics_locals_and_c_functions():
    assert describe(41) == 8
    assert bytes(live(figure).text).startswith(b"41 and 0\0")


def test_assembly():
    assert through_assembly(27) == 1112


def narrowing():
    @native
    def refused(small: u32, large: u64) -> None:
        small = large  # noqa: F841

    return refused


def comprehension():
    @native
    def refused(count: int) -> None:
        [index for index in range(count)]  # noqa: B018, C416, RUF100

    return refused


@pytest.mark.parametrize(
    ("make", "cause"), [(narrowing, "too narrow"), (comprehension, "ListComp")]
)
def test_refusals_name_the_line(make, cause):
    function = make()
    line = function.source.__code__.co_firstlineno + 2
    with pytest.raises(SubsetError, match=rf"test_native_subset.py:{line}: .*{cause}"):
        compile_function(function)
