"""What the integer instructions compute."""

from functools import reduce
from operator import add, and_, eq, ge, gt, invert, le, lt, mul, ne, or_, sub, xor

import numpy as np

from tests.emulation.amdgpu.operands import U32, U64, pair
from tests.emulation.amdgpu.table import BINARY, TERNARY, UNARY, define, defines


def width(value):
    return 8 * value.itemsize


def wide(value):
    return value.astype(np.int64)


def same(value):
    return value


def testing_zero(function):
    """Adds the usual second result of a scalar operation."""
    return lambda *sources: (result := function(*sources), result != 0)


# Moves and selections

define("{s,v}_mov_b{32,64} v_mov_b16", UNARY, same)
define("s_movk_i32", "i16 -> T", same)
define("s_sext_i32_i{8,16} v_cvt_i32_i16", "T -> i32", same)
define("v_cvt_u32_u16", "T -> u32", same)
define("s_cselect_b{32,64}", "T T scc -> T", lambda a, b, scc: np.where(scc, a, b))
define("s_cmov_b{32,64}", "T old scc -> T", lambda a, old, scc: np.where(scc, a, old))
define("s_cmovk_i32", "i16 old scc -> T", lambda a, old, scc: np.where(scc, a, old))
define("v_cndmask_b{16,32}", "T T mask -> T", lambda a, b, mask: np.where(mask, b, a))

# Logic

_LOGIC = {
    "and": and_,
    "or": or_,
    "xor": xor,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
    "and_not0": lambda a, b: ~a & b,
    "and_not1": lambda a, b: a & ~b,
    "or_not0": lambda a, b: ~a | b,
    "or_not1": lambda a, b: a | ~b,
}


def _define_logic(name, function):
    define(f"v_{name}_b{{16,32}}", BINARY, function)
    define(f"s_{name}_b{{32,64}}", "T T -> T scc", testing_zero(function))

    @defines(f"s_{name}_saveexec_b{{32,64}}", "T exec -> T exec scc")
    def save_exec(a, exec):
        result = function(a, exec)
        return exec, result, result != 0

    @defines(f"s_{name}_wrexec_b{{32,64}}", "T exec -> T exec scc")
    def write_exec(a, exec):
        result = function(a, exec)
        return result, result, result != 0


for _name, _function in _LOGIC.items():
    _define_logic(_name, _function)
define("v_not_b{16,32}", UNARY, invert)
define("s_not_b{32,64}", "T -> T scc", testing_zero(invert))
define("v_or3_b32", TERNARY, lambda a, b, c: a | b | c)
define("v_xor3_b32", TERNARY, lambda a, b, c: a ^ b ^ c)
define("v_and_or_b32", TERNARY, lambda a, b, c: a & b | c)
define("v_bfi_b32", TERNARY, lambda mask, a, b: a & mask | b & ~mask)

# Shifts and fields


def shift_left(value, amount):
    return value << (amount & width(value) - 1).astype(value.dtype)


def shift_right(value, amount):
    return value >> (amount & width(value) - 1).astype(value.dtype)


def field(value, lowest, count):
    """Sign-extended if `value` is signed."""
    spare = (width(value) - np.minimum(count, width(value))).astype(value.dtype)
    return shift_right(value, lowest) << spare >> spare


def bit(like, index):
    return shift_left(np.ones_like(like), index)


define("s_lshl_b{32,64}", "T u32 -> T scc", testing_zero(shift_left))
define("s_lshr_b{32,64} s_ashr_i{32,64}", "T u32 -> T scc", testing_zero(shift_right))
for _names, _amount in (("16", "u16"), ("{32,64}", "u32")):
    _signature = f"{_amount} T -> T"
    define(f"v_lshlrev_b{_names}", _signature, lambda n, a: shift_left(a, n))
    define(f"v_{{lshrrev_b,ashrrev_i}}{_names}", _signature, lambda n, a: shift_right(a, n))
define("v_lshl_or_b32", TERNARY, lambda a, n, c: shift_left(a, n) | c)
define("v_lshl_add_u32", TERNARY, lambda a, n, c: shift_left(a, n) + c)
define("v_lshl_add_u64", "T u32 T -> T", lambda a, n, c: (a << (n & 7)) + c)
define("v_add_lshl_u32", TERNARY, lambda a, b, n: shift_left(a + b, n))
define("v_alignbit_b32", "T T u16 -> T", lambda a, b, n: pair(a, b) >> (n & 31))
define("v_alignbyte_b32", "T T u16 -> T", lambda a, b, n: pair(a, b) >> 8 * (n & 3))
define("v_bfe_{u32,i32}", "T u32 u32 -> T", lambda a, lowest, count: field(a, lowest, count & 31))
define(
    "s_bfe_{u,i}{32,64}", "T u32 -> T scc", testing_zero(lambda a, b: field(a, b, b >> 16 & 127))
)
define("{s,v}_bfm_b32", BINARY, lambda count, lowest: shift_left(bit(count, count) - 1, lowest))
define("s_bfm_b64", "u32 u32 -> T", lambda count, low: shift_left(bit(wide(count), count) - 1, low))
define("s_bitset0_b{32,64}", "u32 old -> T", lambda index, old: old & ~bit(old, index))
define("s_bitset1_b{32,64}", "u32 old -> T", lambda index, old: old | bit(old, index))
define("s_bitcmp0_b{32,64}", "T u32 -> scc", lambda a, index: shift_right(a, index) & 1 == 0)
define("s_bitcmp1_b{32,64}", "T u32 -> scc", lambda a, index: shift_right(a, index) & 1 == 1)
define("s_pack_ll_b32_b16", "u32 u32 -> u32", lambda a, b: a & 0xFFFF | b << 16)
define("s_pack_lh_b32_b16", "u32 u32 -> u32", lambda a, b: a & 0xFFFF | b & 0xFFFF0000)
define("s_pack_hl_b32_b16", "u32 u32 -> u32", lambda a, b: a >> 16 | b << 16)
define("s_pack_hh_b32_b16", "u32 u32 -> u32", lambda a, b: a >> 16 | b & 0xFFFF0000)


def parts(value, count):
    """The equal parts of a word, lowest first, signed if the word is."""
    size = 32 // count
    return [value << 32 - size * (index + 1) >> 32 - size for index in range(count)]


def join_parts(values):
    size = 32 // len(values)
    return reduce(or_, ((wide(part) & 2**size - 1) << size * i for i, part in enumerate(values)))


@defines("v_perm_b32", TERNARY)
def permute_bytes(high, low, selectors):
    both = wide(pair(high, low))

    def choose(selector):
        byte = both >> 8 * selector
        sign = (both >> 16 * (selector & 3) + 15 & 1) * 255
        return np.select([selector < 8, selector < 12, selector == 12], [byte, sign, 0], 255)

    return join_parts([choose(selector) for selector in parts(selectors, 4)])


# Counting bits. A search that finds nothing gives -1.


@defines("{s,v}_clz_i32_u{32,64}", "T -> i32")
def leading_zeros(value):
    for distance in (1, 2, 4, 8, 16, 32):
        value = value | value >> distance
    return np.where(value == 0, -1, wide(np.bitwise_count(~value)))


@defines("{s,v}_ctz_i32_b{32,64}", "T -> i32")
def trailing_zeros(value):
    return np.where(value == 0, -1, wide(np.bitwise_count(~value & value - 1)))


@defines("{s,v}_cls_i32 s_cls_i32_i64", "T -> i32")
def leading_signs(value):
    return leading_zeros(np.where(value < 0, ~value, value).astype(f"u{value.itemsize}"))


@defines("s_brev_b{32,64} v_bfrev_b32", UNARY)
def reverse_bits(value):
    for distance, low in ((1, 3), (2, 5), (4, 17)):
        mask = (2 ** width(value) - 1) // low  # 0x55..., 0x33..., 0x0F...
        value = (value & mask) << distance | value >> distance & mask
    return value.byteswap()


def _count_below(mask, addend, lane):
    return np.bitwise_count(mask & (1 << lane) - 1) + addend


define("s_bcnt1_i32_b{32,64}", "T -> u32 scc", testing_zero(np.bitwise_count))
define("s_bcnt0_i32_b{32,64}", "T -> u32 scc", testing_zero(lambda a: np.bitwise_count(~a)))
define("v_bcnt_u32_b32", BINARY, lambda a, b: np.bitwise_count(a) + b)
define("v_mbcnt_lo_u32_b32", "T T lane -> T", lambda a, b, lane: _count_below(a, b, lane))
define(
    "v_mbcnt_hi_u32_b32", "T T lane -> T", lambda a, b, lane: _count_below(wide(a) << 32, b, lane)
)

# Sums


def add_with_carry(a, b, carry=0):
    total = wide(a) + b + carry
    return total, total != total.astype(a.dtype)


def subtract_with_borrow(a, b, borrow=0):
    difference = wide(a) - b - borrow
    return difference, difference != difference.astype(a.dtype)


def _reversed(function):
    return lambda a, b, *rest: function(b, a, *rest)


define("v_add_nc_{u,i}{16,32} s_add_nc_u64", BINARY, add)
define("v_sub_nc_{u,i}{16,32} s_sub_nc_u64", BINARY, sub)
define("v_subrev_nc_u{16,32}", BINARY, _reversed(sub))
define("v_add3_u32", TERNARY, lambda a, b, c: a + b + c)
define("v_xad_u32", TERNARY, lambda a, b, c: (a ^ b) + c)
# For the signed forms, the second result is the overflow.
define("s_add_{u,i}32", "T T -> T scc", add_with_carry)
define("s_sub_{u,i}32", "T T -> T scc", subtract_with_borrow)
define("s_addk_i32", "old i16 -> T scc", add_with_carry)
define("s_addc_u32", "T T scc -> T scc", add_with_carry)
define("s_subb_u32", "T T scc -> T scc", subtract_with_borrow)
for _name, _function in {
    "add": add_with_carry,
    "sub": subtract_with_borrow,
    "subrev": _reversed(subtract_with_borrow),
}.items():
    define(f"v_{_name}_co_u32", "T T -> T mask", _function)
    define(f"v_{_name}_co_ci_u32", "T T mask -> T mask", _function)
for _count in (1, 2, 3, 4):
    define(
        f"s_lshl{_count}_add_u32",
        "T T -> T scc",
        lambda a, b, count=_count: add_with_carry(b, wide(a) << count),
    )
define("s_abs_i32", "T -> T scc", testing_zero(abs))
define("s_absdiff_i32", "T T -> T scc", testing_zero(lambda a, b: abs(a - b)))


def _sum_of_differences(count):
    def total(a, b, c):
        return (
            sum(abs(wide(x) - y) for x, y in zip(parts(a, count), parts(b, count), strict=True)) + c
        )

    return total


define("v_sad_u8", "u32 u32 u32 -> u32", _sum_of_differences(4))
define("v_sad_u16", "u32 u32 u32 -> u32", _sum_of_differences(2))
define("v_sad_u32", TERNARY, lambda a, b, c: abs(wide(a) - b) + c)

# Products


def _product_of_24_bits(signed):
    def low_bits(value):
        value = wide(value) & 0xFFFFFF
        return (value ^ 0x800000) - 0x800000 if signed else value

    return lambda a, b: low_bits(a) * low_bits(b)


define("s_mul_{i32,u64} v_mul_lo_u{16,32}", BINARY, mul)
define("s_mulk_i32", "old i16 -> T", mul)
define("{s,v}_mul_hi_{u,i}32", BINARY, lambda a, b: wide(a) * b >> 32)
define("v_mad_{u,i}16", TERNARY, lambda a, b, c: a * b + c)
for _sign in "ui":
    _product, _word = _product_of_24_bits(_sign == "i"), f"{_sign}32"
    _two, _three = f"{_word} {_word} -> {_word}", f"{_word} {_word} {_word} -> {_word}"
    define(f"v_mul_{_word}_{_sign}24", _two, _product)
    define(f"v_mul_hi_{_word}_{_sign}24", _two, lambda a, b, f=_product: f(a, b) >> 32)
    define(f"v_mad_{_word}_{_sign}24", _three, lambda a, b, c, f=_product: f(a, b) + c)
    define(f"v_mad_{_word}_{_sign}16", f"T T {_word} -> {_word}", lambda a, b, c: wide(a) * b + c)


@defines("v_mad_u64_u32", "T T u64 -> u64 mask")
def multiply_add_unsigned(a, b, c):
    total = a.astype(U64) * b + c
    return total, total < c


@defines("v_mad_i64_i32", "T T i64 -> i64 mask")
def multiply_add_signed(a, b, c):
    """The second result is bit 64 of the sum: its true sign."""
    product = wide(a) * b
    total = product + c
    return total, np.where((product < 0) == (c < 0), c < 0, total < 0)


def dot_product(count):
    def total(a, b, c):
        return sum(wide(x) * y for x, y in zip(parts(a, count), parts(b, count), strict=True)) + c

    return total


for _count, _bits in ((2, 16), (4, 8), (8, 4)):
    define(f"v_dot{_count}_u32_u{_bits}", "u32 u32 u32 -> u32", dot_product(_count))
    define(f"v_dot{_count}_i32_i{_bits}", "i32 i32 i32 -> i32", dot_product(_count))
    define(f"v_dot{_count}c_i32_i{_bits}", "i32 i32 old -> i32", dot_product(_count))

# Order

for _name, _function in {"lt": lt, "le": le, "gt": gt, "ge": ge, "eq": eq, "{ne,lg}": ne}.items():
    define(f"v_cmp_{_name}_{{u,i}}{{16,32,64}}", "T T -> mask", _function)
    define(f"s_cmp_{_name}_{{u32,i32,u64}}", "T T -> scc", _function)
    define(f"s_cmpk_{_name}_u32", "T u16 -> scc", _function)
    define(f"s_cmpk_{_name}_i32", "T i16 -> scc", _function)

smaller, larger = np.minimum, np.maximum
define("s_min_{u,i}32", "T T -> T scc", lambda a, b: (smaller(a, b), a < b))
define("s_max_{u,i}32", "T T -> T scc", lambda a, b: (larger(a, b), a >= b))
define("v_min_{u,i}{16,32}", BINARY, smaller)
define("v_max_{u,i}{16,32}", BINARY, larger)
define("v_min3_{u,i}{16,32}", TERNARY, lambda a, b, c: smaller(smaller(a, b), c))
define("v_max3_{u,i}{16,32}", TERNARY, lambda a, b, c: larger(larger(a, b), c))
define("v_minmax_{u,i}32", TERNARY, lambda a, b, c: larger(smaller(a, b), c))
define("v_maxmin_{u,i}32", TERNARY, lambda a, b, c: smaller(larger(a, b), c))
define("v_med3_{u,i}{16,32}", TERNARY, lambda a, b, c: c.clip(smaller(a, b), larger(a, b)))


def _saturated_pair(lowest, highest):
    return lambda a, b: join_parts([a.clip(lowest, highest), b.clip(lowest, highest)])


define("v_cvt_pk_u16_u32", BINARY, _saturated_pair(0, 2**16 - 1))
define("v_cvt_pk_i16_i32", BINARY, _saturated_pair(-(2**15), 2**15 - 1))


@defines("v_sat_pk_u8_i16", "i32 -> u16")
def saturate_to_bytes(halves):
    low, high = (half.clip(0, 255).astype(U32) for half in parts(halves, 2))
    return high << 8 | low
