"""Runs hand-written modules that use PTX's rarer ways to declare, call and link functions."""

import json
import sys

import pytest

from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import ROOT
from translator.errors import TranslationError
from translator.ptx.link import link_ptx

HEADER = ".version 8.0\n.target sm_80\n.address_size 64\n"
NEWEST = ".version 8.8\n.target sm_100\n.address_size 64\n"
RUNNER = """
import sys, numpy
from tests.conformance.driver import Driver
out = numpy.zeros(4, numpy.uint32)
Driver().run(sys.stdin.read(), "main", 1, (4, 1, 1), out)
print(out.tolist())
"""


def kernel(body):
    """Thread `t` runs `body` and stores `result`."""
    return f"""
    .visible .entry main(.param .u64 out) {{
        .reg .u32 t, result, x, y; .reg .u64 address, wide;
        mov.u32 t, %tid.x;
        {body}
        ld.param.u64 address, [out];
        mad.wide.u32 address, t, 4, address;
        st.u32 [address], result;
    }}"""


def launch(text):
    return run(ZLUDA_RUN, sys.executable, "-c", RUNNER, stdin=text, cwd=ROOT)


def results(text):
    finished = launch(text)
    assert_passed(finished)
    return json.loads(finished.stdout)


def test_parameters_in_registers_and_an_alias():
    text = """
    .func (.reg .u32 high) upper(.reg .u64 whole, .reg .u32 bias) {
        mov.b64 {_, high}, whole;
        add.u32 high, high, bias;
    }
    .func (.reg .u32 high) other_name(.reg .u64 whole, .reg .u32 bias);
    .alias other_name, upper;
    """ + kernel(
        "cvt.u64.u32 wide, t; shl.b64 wide, wide, 33; call (result), other_name, (wide, 7);"
    )
    assert results(HEADER + text) == [7, 9, 11, 13]


def test_a_structure_is_read_in_other_pieces_than_it_was_written():
    text = """
    .func (.param .align 4 .b8 r[6]) pick(.param .align 8 .b8 s[12], .param .b32 index) {
        .reg .u64 p; .reg .u32 i, byte; .reg .u16 half;
        ld.param.u32 i, [index];
        mov.u64 p, s;
        mad.wide.u32 p, i, 3, p;
        ld.local.u8 byte, [p];
        ld.param.u16 half, [s+6];
        st.param.v2.b16 [r], {half, 0};
        st.param.b8 [r+5], byte;
        st.param.b8 [r+4], 0;
    }
    """ + kernel("""{
        .param .align 8 .b8 s[12]; .param .b32 index; .param .align 4 .b8 r[6];
        st.param.b64 [s], 0x0807060504030201;
        st.param.v4.b8 [s+8], {9, 10, 11, 12};
        st.param.b32 [index], t;
        call (r), pick, (s, index);
        ld.param.u8 x, [r+1];
        ld.param.u16 y, [r+4];
        add.u32 result, x, y;
    }""")
    assert results(HEADER + text) == [8 + 256 * byte for byte in (1, 4, 7, 10)]


def test_a_variadic_function_that_gives_a_vector():
    text = """
    .func (.reg .v4 .u32 r) pick(.reg .v2 .u16 index, .param .align 8 .b8 rest[]) {
        .reg .u64 p; .reg .pred none;
        mov.v4.u32 r, {0, 0, 0, 7};
        setp.eq.u16 none, index.x, 0; @none ret;
        mov.u64 p, rest; cvt.u32.u16 r.x, index.y; mad.wide.u32 p, r.x, 4, p;
        ld.local.u32 r.y, [p]; ld.param.u32 r.z, [rest+4];
    }
    """ + kernel("""{
        .param .align 8 .b8 rest[16]; .reg .v4 .u32 v; .reg .v2 .u16 index;
        st.param.v2.b32 [rest], {10, 20}; st.param.v2.b32 [rest+8], {30, 40};
        mov.u16 index.x, 0; cvt.u16.u32 index.y, t;
        call (v), pick, (index);
        mov.u32 x, v.w; mov.u16 index.x, 1;
        call (v), pick, (index, rest);
        mad.lo.u32 result, v.z, 100, v.y; add.u32 result, result, x;
    }""")
    assert results(HEADER + text) == [2017, 2027, 2037, 2047]


def test_arrays_are_indexed_by_element():
    body = """
    mov.u64 address, squares[2];
    mad.wide.u32 address, t, 2, address;
    ld.const.u16 x, [address];
    ld.const.u16 y, squares[1];
    add.u32 result, x, y;
    ld.const.u16 y, squares[t+1];
    mad.lo.u32 result, y, 100, result;
    """
    text = ".const .u16 squares[6] = {0, 1, 4, 9, 16, 25};" + kernel(body)
    assert results(HEADER + text) == [105, 410, 917, 1626]


def test_variables_declared_in_functions_keep_their_values_and_stay_apart():
    text = """
    .func (.reg .u32 r) count() {
        .global .u32 own = 100;
        atom.global.add.u32 r, [own], 1;
    }
    """ + kernel("""
        .const .u32 own[2] = {7, 9};
        call (x), count; bar.sync 0; call (x), count;
        ld.const.u32 y, [own+4];
        shr.u32 x, x, 2; add.u32 result, x, y;
    """)
    assert results(HEADER + text) == [104 // 4 + 9] * 4


def test_alloca_gives_kilobytes_and_each_level_of_a_recursion_its_own():
    text = """
    .func (.reg .u32 r) total(.reg .u32 n) {
        .reg .u64 place; .reg .u32 less; .reg .pred deeper;
        alloca.u64 place, 4; st.local.u32 [place], n;
        mov.u32 r, 0; sub.u32 less, n, 1; setp.ne.u32 deeper, n, 0;
        @deeper call (r), total, (less);
        ld.local.u32 less, [place]; add.u32 r, r, less;
    }
    """ + kernel("""
        mul.wide.u32 wide, t, 8192; add.u64 wide, wide, 4;
        alloca.u64 address, wide; add.u64 address, address, wide;
        st.local.u32 [address+-4], t;
        call (x), total, (t);
        ld.local.u32 y, [address+-4]; add.u32 result, x, y;
    """)
    assert results(HEADER + text) == [0, 2, 5, 9]


def test_no_block_is_cancelled_and_memory_spans_one_device():
    text = ".global .u32 spanning = 10;" + kernel("""
        .shared .align 16 .b8 response[16]; .shared .b64 barrier; .shared .u32 cleared[4];
        .reg .pred p; .reg .b128 answer;
        setp.eq.u32 p, t, 0;
        @p mbarrier.init.shared.b64 [barrier], 1;
        @p st.shared.u32 [cleared+12], 5;
        @p st.bulk.weak.shared::cta [cleared], 16, 0;
        multimem.red.relaxed.gpu.global.add.u32 [spanning], t;
        bar.sync 0;
        @p mbarrier.arrive.expect_tx.shared.b64 _, [barrier], 16;
        @p clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128
            [response], [barrier];
        again: mbarrier.try_wait.parity.shared.b64 p, [barrier], 0; @!p bra again;
        ld.shared.b128 answer, [response];
        clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 p, answer;
        multimem.ld_reduce.relaxed.gpu.global.max.u32 x, [spanning];
        ld.shared.u32 y, [cleared+12]; add.u32 x, x, y; selp.u32 result, 0, x, p;
    """)
    assert results(NEWEST + text) == [16] * 4


def test_narrow_floats_are_added_to_singles():
    body = """
    .reg .b16 h, b;
    cvt.rn.f16.u32 h, t; cvt.rn.bf16.u32 b, t;
    fma.rn.f32.f16 x, h, h, 10.5; sub.f32.bf16 y, b, x; cvt.rmi.s32.f32 y, y; neg.s32 result, y;
    """
    assert results(NEWEST + kernel(body)) == [11, 11, 13, 17]


def test_variables_and_labels_come_in_numbered_series():
    text = '#line 7 "made.ptx"\n.global .u32 word<2>;' + kernel("""
        st.global.u32 [word0], 5; st.global.u32 [word1], 6;
        # 9 "made.ptx"
        cases: .branchtargets case<2>;
        and.b32 x, t, 1; brx.idx x, cases;
        case0: ld.global.u32 result, [word0]; bra done;
        case1: ld.global.u32 result, [word1];
        done:
    """)
    assert results(HEADER + text) == [5, 6, 5, 6]


POINTERS = """
.func (.reg .u32 r) twice(.reg .u32 a) { add.u32 r, a, a; }
.func (.reg .u32 r) square(.reg .u32 a) { mul.lo.u32 r, a, a; }
.func (.reg .u32 r) refused(.reg .u32 a) { wgmma.fence.sync.aligned; }
.global .u64 table[3] = {twice, square, refused};
""" + kernel("""
    rem.u32 x, t, CHOICES;
    mov.u64 address, table;
    mad.wide.u32 address, x, 8, address;
    ld.global.u64 wide, [address];
    call (result), wide, (t), table;
""")


def test_a_function_that_cannot_be_lowered_fails_only_if_a_pointer_reaches_it():
    assert results(HEADER + POINTERS.replace("CHOICES", "2")) == [0, 1, 4, 9]
    failed = launch(HEADER + POINTERS.replace("CHOICES", "3"))
    assert failed.returncode
    assert "cuMemcpyDtoH_v2 returned" in failed.stderr
    assert "a function whose PTX is not supported" in failed.stderr


def unit(number, rest):
    """Each file has a private variable and function, by the same names."""
    return f"""{HEADER}
    .global .u32 secret = {number};
    .func (.reg .u32 r) reveal() {{ ld.global.u32 r, [secret]; }}
    {rest}""".encode()


def test_linked_files_keep_private_names_apart_and_prefer_strong_definitions():
    declarations = """
    .extern .func (.reg .u32 r) remote();
    .extern .global .u32 common;
    .weak .func (.reg .u32 r) overridden() { mov.u32 r, 1; }
    """
    body = """
    call (x), reveal; call (y), remote; add.u32 result, x, y;
    call (x), overridden; ld.global.u32 y, [common]; mad.lo.u32 result, x, y, result;
    """
    definitions = """
    .visible .global .u32 common = 100;
    .visible .func (.reg .u32 r) remote() { call (r), reveal; }
    .visible .func (.reg .u32 r) overridden() { mov.u32 r, 5; }
    """
    library = unit(20, definitions)
    linked = link_ptx([unit(3, declarations + kernel(body)), library])
    assert results(linked.decode()) == [523] * 4
    with pytest.raises(TranslationError, match="defined in 2"):
        link_ptx([library, library])
