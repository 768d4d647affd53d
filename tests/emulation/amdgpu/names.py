"""Gives CDNA3's and RDNA4's instructions the names that they have on RDNA3."""

import re
from functools import cache

_SIZES = {
    "byte": "b8",
    "ubyte": "u8",
    "sbyte": "i8",
    "short": "b16",
    "ushort": "u16",
    "sshort": "i16",
    "dword": "b32",
    **{f"dwordx{count}": f"b{32 * count}" for count in (2, 3, 4, 8, 16)},
}
_ATOMICS = {
    **{name: f"{name}_b" for name in ("swap", "cmpswap", "and", "or", "xor")},
    **{name: f"{name}_u" for name in ("add", "sub", "inc", "dec")},
    "smin": "min_i",
    "smax": "max_i",
    "umin": "min_u",
    "umax": "max_u",
}
_CDNA3 = [
    (r"^s_(and|or)n([12])", lambda m: f"s_{m[1]}_not{int(m[2]) - 1}"),
    (r"^s_ff1_", "s_ctz_"),
    (r"^s_flbit_i32_b", "s_clz_i32_u"),
    (r"^s_flbit_", "s_cls_"),
    (r"^v_ffbh_u32", "v_clz_i32_u32"),
    (r"^v_ffbh_i32", "v_cls_i32"),
    (r"^v_ffbl_b32", "v_ctz_i32_b32"),
    (r"^v_(add|sub|subrev)_([iu]\d+)$", r"v_\1_nc_\2"),
    (r"^v_addc_co", "v_add_co_ci"),
    (r"^v_subb(rev)?_co", r"v_sub\1_co_ci"),
    (r"_legacy(_[fiu]16)$", r"\1"),
    (r"^v_cvt_pkrtz", "v_cvt_pk_rtz"),
    (r"^v_cvt_flr", "v_cvt_floor"),
    (r"^v_accvgpr_(read|write|mov)", "v_mov"),
    (r"^ds_read", "ds_load"),
    (r"^ds_write", "ds_store"),
    (r"^ds_wrxchg", "ds_storexchg"),
    (r"^(ds_load|ds_store)2st64", r"\1_2addr_stride64"),
    (r"^(ds_load|ds_store)2", r"\1_2addr"),
    (rf"(load|store)_({'|'.join(_SIZES)})(?=_|$)", lambda m: f"{m[1]}_{_SIZES[m[2]]}"),
    (
        rf"atomic_({'|'.join(_ATOMICS)})(_x2)?$",
        lambda m: f"atomic_{_ATOMICS[m[1]]}{64 if m[2] else 32}",
    ),
]
_RDNA4 = [
    (r"^s_add_co_ci", "s_addc"),
    (r"^s_sub_co_ci", "s_subb"),
    (r"^(s_addk?|s_sub|v_mad)_co_", r"\1_"),
    (r"^v_s_", "v_"),  # The same operation, between scalar registers.
]
# RDNA3 itself puts `d16` before the type in some names and after it in others.
_HALF_REGISTERS = [(r"_([biu]\d+)(_d16(?:_hi)?)$", r"\2_\1")]


@cache
def common_name(name):
    for pattern, replacement in _CDNA3 + _RDNA4 + _HALF_REGISTERS:
        name = re.sub(pattern, replacement, name)
    return name
