"""The emulated AMD GPUs run hand-written assembly, and give values that were worked out by hand."""

import io
import struct
import subprocess

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

from tests.emulation.amdgpu import PROCESSORS, Dispatch, IllegalInstruction, Trap
from tests.emulation.amdgpu.decoding import llvm_prefix
from tests.emulation.memory import AddressSpace, Local, MemoryFault

CODE, PACKET, ROWS = 0x10000, 0x20000, 0x100000
EVERY_TARGET = pytest.mark.parametrize("target", PROCESSORS)

# Each thread finds its row of four words in v[4:7], and leaves its results there.
KERNEL = """
.amdhsa_kernel kernel
  .amdhsa_next_free_vgpr 16
  .amdhsa_next_free_sgpr 32
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_enable_private_segment 1
  .amdhsa_float_denorm_mode_32 3
  {settings}
.end_amdhsa_kernel
.p2align 8
kernel:
  v_mov_b32 v1, {group}
  s_movk_i32 s3, {threads}
  v_mad_u32_u24 v1, v1, s3, v0
  v_lshlrev_b32 v1, 4, v1
  global_load_dwordx4 v[4:7], v1, s[0:1]
  {body}
  global_store_dwordx4 v1, v[4:7], s[0:1]
  s_endpgm
"""


def assemble(target, body, threads):
    text = KERNEL.format(
        settings=".amdhsa_accum_offset 12" if target == "gfx942" else "",
        group="ttmp9" if target == "gfx1201" else "s2",
        threads=threads,
        body=body.replace(";", "\n"),
    )
    command = [llvm_prefix() / "bin/llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-filetype=obj"]
    command += [f"-mcpu={target}", *["-mattr=+real-true16"] * (target != "gfx942")]
    made = subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=True)
    code = bytearray(ELFFile(io.BytesIO(made.stdout)).get_section_by_name(".text").data())
    struct.pack_into("<q", code, 16, 256)  # The entry's offset, which a linker would fill in.
    return bytes(code)


def run(target, body, rows=((0, 0, 0, 0),), groups=1):
    """The threads' rows afterwards. A workgroup has 512 bytes of LDS, a thread 16 of scratch."""
    rows = np.array(rows, np.uint32)
    threads = len(rows) // groups
    memory = AddressSpace()
    for start, size in ((CODE, 4096), (PACKET, 4096), (ROWS, rows.nbytes)):
        memory.add(Local(start, size))
    memory.write(CODE, assemble(target, body, threads))
    sizes = threads, 1, 1, len(rows), 1, 1
    memory.write(PACKET, struct.pack("<4x3H2x3I2I2Q", *sizes, 16, 512, CODE, ROWS))
    memory.write(ROWS, rows.tobytes())
    dispatch = Dispatch(target, PACKET, 0, 0, memory)
    while not dispatch.advance():
        pass
    return np.frombuffer(memory.read(ROWS, rows.nbytes), np.uint32).reshape(-1, 4)


def numbered(count):
    return [(number, 0, 0, 0) for number in range(count)]


ONE, TINY = 0x3F800000, 0x33800000  # 1 and 2**-24
ROUND_UP = "s_setreg_imm32_b32 hwreg(1, 0, 4), 5;"
FLUSH = "s_setreg_imm32_b32 hwreg(1, 4, 2), 0;"


@pytest.mark.parametrize(
    ("target", "body", "sources", "expected"),
    [
        ("gfx1100", "v_bfe_i32 v4, v5, 4, 8", [0xF80], 0xFFFFFFF8),
        ("gfx1100", "v_perm_b32 v4, v5, v6, v7", [0x11223344, 0x8899AABB, 0x0C090407], 0x00FF4411),
        ("gfx1100", "v_mul_hi_i32 v4, v5, v6", [0xFFFFFFFE, 0x40000001], 0xFFFFFFFF),
        ("gfx1100", "v_sub_nc_u32 v4, v5, v6 clamp", [3, 5], 0),
        ("gfx1100", "v_add_nc_u16 v4.h, v5.l, v5.h", [0x0003FFFF], 0x00027777),
        ("gfx942", "v_add_u16 v4, v5, v6", [0x0003FFFF, 3], 2),
        ("gfx942", "v_ffbh_u32 v4, v5", [0], 0xFFFFFFFF),
        (
            "gfx942",
            "v_add_u32_sdwa v4, sext(v5), v6 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE"
            " src0_sel:BYTE_2 src1_sel:WORD_1",
            [0x00FE0000, 0x00050000],
            0x77770377,
        ),
        ("gfx942", "v_accvgpr_write_b32 a3, v5; v_accvgpr_read_b32 v4, a3", [9], 9),
        ("gfx1201", "v_dual_mov_b32 v5, v6 :: v_dual_add_nc_u32 v4, v5, v6", [1, 2], 3),
        ("gfx1201", "s_mov_b32 s4, -1; s_add_co_u32 s4, s4, 2; s_cselect_b32 s4, 8, 9;"
         "v_mov_b32 v4, s4", [], 8),
        ("gfx1100", "s_mov_b32 m0, 2; v_movrels_b32 v4, v5", [1, 2, 3], 3),
        ("gfx942", "s_set_gpr_idx_on 1, gpr_idx(DST); v_mov_b32 v3, 6; s_set_gpr_idx_off", [], 6),
        # 1 + 2**-24 is a tie.
        ("gfx1100", "v_add_f32 v4, v5, v6", [ONE, TINY], ONE),
        ("gfx942", ROUND_UP + "v_add_f32 v4, v5, v6", [ONE, TINY], ONE + 1),
        ("gfx1201", "s_round_mode 15; v_cvt_f16_f32 v4.l, v5", [0x49000000], 0x77777BFF),
        # 2**-24 * (1 - 2**-46) + (1 + 2**-23) lies just below a tie, and an f64 sum lands on it.
        ("gfx1100", "v_fma_f32 v4, v5, v6, v7", [TINY + 1, ONE - 2, ONE + 1], ONE + 1),
        ("gfx1100", "v_add_f32 v4, v5, v5", [1], 2),
        ("gfx1100", FLUSH + "v_add_f32 v4, v5, v5", [0x80400000], 0x80000000),
        ("gfx1100", "v_rcp_f32 v4, v5", [0x00400000], 0x7F800000),
        ("gfx1100", "v_max_f32 v4, v5, v6", [0x7F800001, ONE], 0x7FC00001),
        ("gfx1201", "v_max_num_f32 v4, v5, v6", [0x7F800001, ONE], ONE),
        ("gfx1100", "v_min_f32 v4, v5, v6", [0, 0x80000000], 0x80000000),
        ("gfx1100", "v_cvt_i32_f32 v4, -|v5|", [0x7F800000], 0x80000000),
        ("gfx942", "v_pk_add_f16 v4, v5, 1.0 op_sel_hi:[1,0] neg_hi:[1,0]",
         [0x42004000], 0xC0004200),
        ("gfx1100", "scratch_store_b32 off, v5, off offset:8;"
         "scratch_load_i8 v4, off, off offset:9", [0x8000], 0xFFFFFF80),
        ("gfx1100", "ds_store_b32 v5, v6; ds_load_b32 v4, v5", [512, 7], 0),
        ("gfx942", "ds_write_b32 v6, v5; s_mov_b64 s[4:5], src_shared_base; v_mov_b32 v7, s5;"
         "flat_load_dword v4, v[6:7]", [5, 64], 5),
        ("gfx1201", "v_mov_b32 v4, v9", [], 0xDEADBEEF),
    ],
)  # fmt: skip
def test_instruction(target, body, sources, expected):
    row = [0x77777777, *sources, 0, 0, 0][:4]
    assert hex(run(target, body, [row])[0, 0]) == hex(expected)


@pytest.mark.parametrize(
    ("target", "body", "expected"),
    [
        ("gfx1100", "v_mov_b32 v5, v4 row_shr:1", lambda i: i - 1 if i % 16 else 0),
        ("gfx1201", "v_mov_b32 v5, v4 dpp8:[1,0,3,2,5,4,7,6]", lambda i: i ^ 1),
        ("gfx942", "v_mov_b32 v5, v4 row_bcast:31 row_mask:0x8", lambda i: 31 * (i >= 48)),
        ("gfx1100", "v_permlanex16_b32 v5, v4, 0, 0", lambda i: i & 48 ^ 16),
        ("gfx1100", "v_mov_b32 v6, 4 * 33; ds_bpermute_b32 v5, v6, v4", lambda i: i & 32 | 1),
        ("gfx942", "v_mov_b32 v6, 4 * 33; ds_bpermute_b32 v5, v6, v4", lambda i: 33),
        ("gfx942", "v_mbcnt_lo_u32_b32 v5, -1, 0; v_mbcnt_hi_u32_b32 v5, -1, v5", lambda i: i),
    ],
)
def test_values_cross_lanes(target, body, expected):
    assert run(target, body, numbered(64))[:, 1].tolist() == [expected(i) for i in range(64)]


DIVISION = """
  v_div_scale_f32 v8, s4, v6, v6, v5; v_div_scale_f32 v9, vcc_lo, v5, v6, v5; v_rcp_f32 v10, v8
  v_fma_f32 v11, -v8, v10, 1.0; v_fmac_f32 v10, v11, v10; v_mul_f32 v11, v9, v10
  v_fma_f32 v12, -v8, v11, v9; v_fmac_f32 v11, v12, v10; v_fma_f32 v8, -v8, v11, v9
  v_div_fmas_f32 v8, v8, v10, v11; v_div_fixup_f32 v4, v8, v6, v5
"""


def test_the_division_sequence_rounds_correctly():
    rows = np.random.default_rng(0).integers(2**32, size=(2**16, 4), dtype=np.uint32)
    with np.errstate(all="ignore"):
        expected = rows[:, 1].view("f4") / rows[:, 2].view("f4")
    np.testing.assert_array_equal(run("gfx1100", DIVISION, rows, 256)[:, 0].view("f4"), expected)


@EVERY_TARGET
def test_a_barrier_holds_waves_until_the_slowest_arrives(target):
    barrier = "s_barrier_signal -1; s_barrier_wait -1" if target == "gfx1201" else "s_barrier"
    body = f"""
      v_readfirstlane_b32 s4, v0
      delay: s_sub_u32 s4, s4, 1; s_cbranch_scc0 delay
      v_lshlrev_b32 v8, 2, v0; ds_write_b32 v8, v4
      {barrier}
      v_xor_b32 v8, 4 * 127, v8; ds_read_b32 v4, v8
    """
    results = run(target, body, numbered(128 * 600), groups=600)
    assert results[:, 0].tolist() == [number ^ 127 for number in range(128 * 600)]


def test_a_workgroup_can_wait_for_a_later_one():
    body = """
      v_mov_b32 v8, 0; v_mov_b32 v9, 1
      wait: global_load_b32 v5, v8, s[0:1] offset:12 glc
      v_add_nc_u32 v10, v5, v4; v_cmp_ne_u32 vcc_lo, 9, v10; s_cbranch_vccnz wait
      global_atomic_add_u32 v6, v8, v9, s[0:1] offset:12 glc
    """
    assert run("gfx1100", body, numbered(10), groups=10)[:, 2].tolist() == list(range(9, -1, -1))


def test_each_lane_of_an_atomic_sees_another_value():
    body = "v_mov_b32 v8, 0; ds_write_b32 v8, v8; s_barrier; ds_add_rtn_u32 v4, v8, v5"
    assert sorted(run("gfx942", body, [(0, 3, 0, 0)] * 200)[:, 0]) == list(range(0, 600, 3))


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        ("v_cubeid_f32 v4, v5, v6, v7", IllegalInstruction, "unknown instruction.*v_cubeid_f32"),
        (".long -1, -1", IllegalInstruction, "gfx1100 has no instruction ffffffff"),
        ("ds_load_b32 v4, v5 gds", IllegalInstruction, "unknown modifier gds"),
        ("v_mov_b32 v4, v16", IllegalInstruction, "does not declare.*v16"),
        ("global_load_b32 v4, v1, s[0:1] offset:16", MemoryFault, "0x100010.*global_load_b32"),
        ("scratch_load_b32 v4, off, off offset:16", MemoryFault, "scratch_load_b32"),
        ("s_trap 2", Trap, "s_trap 2"),
    ],
)
def test_errors_name_the_instruction(body, error, message):
    with pytest.raises(error, match=message):
        run("gfx1100", body)
