"""What `PtxModule` learns from a module's text, however that was written or saved."""

import struct

import pytest

from runtime.kernel_record import KernelRecord, Relocation
from translator.errors import TranslationError
from translator.ptx import PtxModule

HEADER = ".version 8.0\n.target sm_80\n.address_size 64\n"
MODULE = """\
// A comment with { braces, a ; and a "quote
.version 8.4
.target sm_90a, debug
.address_size 64
.file 1 "odd // name {.cu", 1700000000, 12
.pragma "nounroll";
.extern .shared .align 16 .b8 dynamic[];
.shared .align 8 .b8 tile[24];
.shared .b8 unused[1000];
.func helper()
{
    .shared .u16 own[3];
    st.shared.u8 [tile+1], 0;
}
.visible .entry first(
    .param .u8 flag,
    .param .u64 .ptr .global .align 1 pointer, /* } */
    .param .align 16 .b8 packed[20],
    .param .f32 scale
)
.maxntid 64, 2
.minnctapersm 2
{
    .shared .align 4 .b8 a[3], b[4];
    .reg .u32 r;
    { { mov.u32 r, dynamic; } } // }
    call.uni helper, ();
}
.entry second .reqntid 8, 4 .pragma "nounroll"; { ret; }
.extern .entry elsewhere();
.section .debug_str { $L__name: .b8 104, 0 }
"""


def variables(declarations):
    record = PtxModule((HEADER + declarations).encode()).record()
    return {variable.name: variable for variable in record.variables}


@pytest.mark.parametrize(
    "saved",
    [
        MODULE,
        "\ufeff" + MODULE.replace("\n", "\r\n"),
        MODULE.replace("\n", "\r"),
        MODULE.replace(" ", " \t ") + "\0\0\0",
        MODULE.replace(" .", " /* ; é */ ."),
    ],
    ids=["clean", "windows", "carriage returns", "spaced and padded", "commented"],
)
def test_kernels_are_found_with_their_parameters_and_shared_memory(saved):
    module = PtxModule(saved.encode())
    assert module.record() == (
        (8, 4),
        90,
        (),
        (
            KernelRecord("first", ((0, 1), (8, 8), (16, 20), (36, 4)), 128, None),
            KernelRecord("second", (), 0, (8, 4, 1)),
        ),
    )
    assert module.architecture == "sm_90a"
    assert (module.shared_bytes("first"), module.shared_bytes("second")) == (40, 0)
    assert module.kernel_text("second").split()[-3:] == ["{", "ret;", "}"]


@pytest.mark.parametrize(
    ("declaration", "size", "initial"),
    [
        (".global .b8 x[5] = {1, 255};", 5, b"\1\xff"),
        (".global .b8 x[] = {010, 0x10, -1};", 3, b"\x08\x10\xff"),
        (".const .s16 x[3][2] = {{1}, {2, 3}};", 12, struct.pack("<4h", 1, 0, 2, 3)),
        (".global .u32 x = 1 + 2 * 3 << 1 | -7 / 2 == -3;", 4, struct.pack("<I", 15)),
        (".global .v2 .f32 x = {-1.5e1, 0f7F800001};", 8, struct.pack("<fI", -15, 0x7F800001)),
        (".global .f32 x = 0d3FF8000000000000;", 4, struct.pack("<f", 1.5)),
        (".global .u8 y[2] = {1, 2}, x[2] = {3, 4};", 2, b"\3\4"),
        (".extern .global .u32 x; .visible .global .u32 x = 9;", 4, struct.pack("<I", 9)),
    ],
)
def test_initial_values(declaration, size, initial):
    x = variables(declaration)["x"]
    assert (x.size, x.initial.ljust(size, b"\0")) == (size, initial.ljust(size, b"\0"))


def test_addresses_in_initial_values():
    def masks(name):
        return ", ".join(f"0xFF{'00' * byte}({name})" for byte in range(8))

    found = variables(f"""
        .func f() {{ ret; }}
        .global .attribute(.managed) .align 32 .u32 target[4];
        .global .u64 table[3] = {{f, generic(target)+8, target}};
        .global .u8 packed[17] = {{7, {masks("generic(target)+4")}, {masks("f")}}};
    """)
    assert (found["target"].managed, found["target"].align) == (True, 32)
    assert found["table"].relocations == (Relocation(8, "target", 8), Relocation(16, "target", 0))
    assert found["packed"].relocations == (Relocation(1, "target", 4),)
    assert found["packed"].initial[9:] == found["table"].initial[:8] != bytes(8)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "not PTX"),
        ("\n\x1b[2Jint main() {}", 2, r"expected PTX's .version and .target, but found '\\x1b"),
        (".version 8.0\n.target sm_80\n.entry k() {}", 3, "32-bit"),
        (HEADER + "\n.entry k() {\n ret;", 5, "closing brace"),
        (HEADER + ".global .u32 x", 4, "ends inside"),
        (HEADER + ".global .u33 x;", 4, "cannot read"),
        (HEADER + "\n\n.global .u8 x[1] = {1, 2};", 6, "too long"),
        (HEADER + ".global .u64 x = missing;", 4, "missing is not defined"),
        (HEADER + ".global .u32 x = 1 / 0;", 4, "constant"),
        (HEADER + ".global .u8 x[2][0x7fffffffff] = {{1}, {2}};", 4, "256 MiB"),
        (HEADER + ".entry k(.param x) {}", 4, "cannot read"),
    ],
)
def test_bad_text_is_refused_with_its_line(text, line, cause):
    with pytest.raises(TranslationError, match=cause) as refusal:
        PtxModule(text.encode()).record()
    assert refusal.value.line == line


def test_ptx_from_before_address_size_is_read():
    module = PtxModule(b".version 1.4\n.target sm_13\n.entry old(.param .u64 out) { exit; }")
    assert "exit" in module.kernel_text("old")
