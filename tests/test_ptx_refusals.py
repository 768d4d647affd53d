"""A kernel that cannot be lowered says where and why."""

import pytest

from tests.support.toolkit import ROOT
from translator import coverage
from translator.errors import TranslationError
from translator.ir.validate import validate
from translator.lower import lower_kernel, sketch_kernel
from translator.ptx import PtxModule

TEMPLATE = """\
.version 8.0
.target sm_90
.address_size 64
.extern .func cudaLaunchDeviceV2(); .extern .func cudaGraphLaunch();
.extern .func missing(); .func takes_word(.param .b32 x) { ret; }
.extern .global .u32 absent; .entry good() { ret; }
.entry bad(.param .u64 argument)
{
    .reg .b32 %r<4>; .reg .b64 %rd<2>; .reg .pred p; /* two
    lines */ add.s32 %r1,
        %r2, %r3;
    STATEMENT
}
"""


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        (
            "wgmma.fence.sync.aligned;",
            r"wgmma.fence.sync.aligned is not supported \(it needs sm_90a",
        ),
        ("cp.async.bulk.prefetch.tensor.1d.L2.global [%rd1, {%r1}];", "tensor maps"),
        ("tex.1d.v4.f32.f32 {%r1, _, _, _}, [%rd1, {%r1}], %r2;", "compares depths"),
        ("call cudaLaunchDeviceV2;", "dynamic parallelism"),
        ("call cudaGraphLaunch;", "change a graph"),
        ("frobnicate.u32 %r1;", "frobnicate.u32 is not supported"),
        ("add.sideways.f32 %r1, %r2, %r3;", "add.sideways.f32 is not supported"),
        ("add.rn.rz.f32 %r1, %r2, %r3;", "add.rn.rz.f32 is not supported"),
        ("add.s32 %r1, %r2;", "too few operands"),
        ("add.s32 %r1, %r2, %r4;", "%r4 is not declared"),
        ("add.s64 %rd1, %rd1, %r1;", r"%r1 cannot hold a \.s64"),
        ("{ .reg .b32 inner; } mov.b32 inner, 0;", "'inner' is not a declared register"),
        ("ld.v2.u32 {%r1}, [%rd1];", "2 elements"),
        ("ld.u32 %r1, [absent];", "absent is not defined"),
        ("st.param.u32 [argument], 0;", "read-only"),
        ("call missing;", "missing is not defined"),
        (".param .b64 wide; call takes_word, (wide);", "size"),
        ("@p bra nowhere;", "'nowhere' is not a label"),
        ("twice: bra twice; twice: ret;", "declared twice"),
        ("bra once; once: bra once; bra never;", "'never' is not a label"),
        ("ld.u32 %r1, [%rd1+8]; ld.u32 %r1, [%rd1+08];", "'\\+08' is neither"),
        ("{ .reg .pred %r1; not.pred %r1, %r1; not.pred %r2, %r2; }", "%r2 cannot hold"),
        ("mov.b32 %r1, 0", "expected a statement and its ';'"),
        ("{" * 200 + "}" * 200, "nested"),
    ],
    ids=lambda text: text[:24],
)
@pytest.mark.parametrize("lower", [lower_kernel, sketch_kernel])
def test_the_kernel_alone_is_refused_at_the_statement(lower, statement, cause):
    module = PtxModule(TEMPLATE.replace("STATEMENT", statement).encode())
    with pytest.raises(TranslationError, match=cause) as refusal:
        lower(module, "bad")
    assert refusal.value.line == 12
    validate(lower_kernel(module, "good").entry)


def test_a_refusal_in_a_callee_names_its_line_and_instruction():
    text = TEMPLATE.replace("{ ret; }", "{ @p2 tcgen05.wait::ld.sync.aligned; }", 1)
    module = PtxModule(text.replace("STATEMENT", "call takes_word, (%r1);").encode())
    with pytest.raises(TranslationError) as refusal:
        lower_kernel(module, "bad")
    error = refusal.value
    assert (error.line, error.instruction) == (5, "@p2 tcgen05.wait::ld.sync.aligned")
    assert "-arch=sm_80" in error.help


def test_the_coverage_page_is_current():
    command = "python -m translator.coverage > docs/ptx-coverage.md"
    assert (ROOT / "docs/ptx-coverage.md").read_text() == coverage.page(), f"run: {command}"
