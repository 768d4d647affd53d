"""Small kernels, each with its answer worked out in Python.

A kernel runs as 2 blocks of 16 x 4 threads. Thread `%i` of the grid is thread `%t` of its block. It
is given `%a` and `%b`, and leaves its result in `%r`.
"""

import struct
from collections.abc import Callable
from fractions import Fraction
from math import ceil, floor
from typing import NamedTuple

GRID, BLOCK, THREADS = (2, 1, 1), (16, 4, 1), 128
A, B = ([pow(base, index + 20, 4294967291) for index in range(THREADS)] for base in (7, 11))

_FRAME = """
.version 7.0
.target sm_80
.address_size 64
{outside}
.visible .entry check(.param .u64 data) {{
  .reg .b32 %a, %b, %r, %i, %t, %x, %y, %z;
  .reg .b64 %data, %own, %u, %v;
  .reg .pred %p, %q;
  ld.param.u64 %data, [data];
  mov.u32 %x, %tid.x; mov.u32 %y, %tid.y; mov.u32 %z, %ntid.x; mad.lo.u32 %t, %y, %z, %x;
  mov.u32 %x, %ctaid.x; mad.lo.u32 %i, %x, 64, %t;
  mad.wide.u32 %own, %i, 4, %data;
  ld.global.u32 %a, [%own]; ld.global.u32 %b, [%own + 512];
  {body}
  st.global.u32 [%own + 1024], %r;
}}
"""


class Check(NamedTuple):
    name: str
    body: str
    answer: Callable[[int], int]
    """Of thread `i`. Only its low 32 bits count."""
    outside: str = ""

    @property
    def ptx(self) -> bytes:
        return _FRAME.format(outside=self.outside, body=self.body).encode()


def _integers(i: int) -> int:
    a, b = A[i], B[i]
    return (a * b >> 32) + a // (b >> 20 | 1) + a.bit_count() + int(f"{b:032b}"[::-1], 2)


def _rounding(i: int) -> int:
    a, b = (1 + Fraction(value >> 9, 1 << 23) for value in (A[i], B[i]))
    nearest, upward = _single(a + b, round), _single(a * b, ceil)
    return nearest + 2 * upward + 3 * _single(a / b, floor) + 4 * _single(a * b + a, floor)


def _single(value: Fraction, rounding: Callable[[Fraction], int]) -> int:
    """The bits of a float near a number between 1/2 and 8."""
    step = Fraction(1 << int(2 * value).bit_length(), 1 << 25)
    return int.from_bytes(struct.pack("f", float(rounding(value / step) * step)), "little")


def _warp(i: int) -> range:
    return range(i // 32 * 32, i // 32 * 32 + 32)


def _block(i: int) -> range:
    return range(i // 64 * 64, i // 64 * 64 + 64)


def _votes(i: int) -> int:
    if i % 3:
        return 0
    return sum((A[other] & 1) << other % 32 for other in _warp(i) if other % 3 == 0)


CHECKS = (
    Check(
        "integers",
        """mul.hi.u32 %r, %a, %b;
        shr.u32 %x, %b, 20; or.b32 %x, %x, 1; div.u32 %x, %a, %x; add.u32 %r, %r, %x;
        popc.b32 %x, %a; add.u32 %r, %r, %x; brev.b32 %x, %b; add.u32 %r, %r, %x;""",
        _integers,
    ),
    Check(
        "rounding",
        """shr.u32 %a, %a, 9; or.b32 %a, %a, 0x3f800000;
        shr.u32 %b, %b, 9; or.b32 %b, %b, 0x3f800000;
        add.rn.f32 %r, %a, %b;
        mul.rp.f32 %x, %a, %b; mad.lo.u32 %r, %x, 2, %r;
        div.rm.f32 %x, %a, %b; mad.lo.u32 %r, %x, 3, %r;
        fma.rz.f32 %x, %a, %b, %a; mad.lo.u32 %r, %x, 4, %r;""",
        _rounding,
    ),
    Check(
        "doubles",
        """cvt.rn.f64.u32 %u, %a; cvt.rn.f64.u32 %v, %b; div.rn.f64 %u, %u, %v;
        mov.b64 {%r, %x}, %u;""",
        lambda i: int.from_bytes(struct.pack("d", A[i] / B[i]), "little"),
    ),
    Check(
        "shuffles",
        """shfl.sync.idx.b32 %r, %a, %b, 31, -1;
        shfl.sync.down.b32 %x, %b, 5, 31, -1; add.u32 %r, %r, %x;""",
        lambda i: A[_warp(i)[B[i] % 32]] + B[i + 5 if i % 32 < 27 else i],
    ),
    Check(
        "votes",
        """rem.u32 %x, %i, 3; setp.eq.u32 %p, %x, 0; vote.sync.ballot.b32 %y, %p, -1;
        mov.u32 %r, 0; @!%p bra DONE;
        and.b32 %x, %a, 1; setp.ne.u32 %q, %x, 0; vote.sync.ballot.b32 %r, %q, %y;
        DONE:""",
        _votes,
    ),
    Check(
        "shared memory",
        """mov.u32 %x, tile; mad.lo.u32 %y, %t, 4, %x; st.shared.u32 [%y], %a;
        bar.sync 0;
        and.b32 %y, %b, 63; mad.lo.u32 %y, %y, 4, %x; cvt.u64.u32 %u, %y; cvta.shared.u64 %u, %u;
        ld.u32 %r, [%u];""",
        lambda i: A[_block(i)[B[i] % 64]],
        ".shared .align 4 .u32 tile[64];",
    ),
    Check(
        "atomics",
        """mov.u32 %x, %ctaid.x; mov.u64 %u, totals; mad.wide.u32 %u, %x, 4, %u;
        red.global.add.u32 [%u], %a;
        membar.gl; bar.sync 0;
        ld.volatile.global.u32 %r, [%u];""",
        lambda i: (100, 200)[i // 64] + sum(A[other] for other in _block(i)),
        ".global .align 4 .u32 totals[2] = {100, 200};",
    ),
    Check(
        "recursion",
        "and.b32 %x, %b, 7; call (%r), total, (%x);",
        lambda i: sum(range(B[i] % 8 + 1)),
        """.func (.reg .b32 %sum) total(.reg .b32 %n) {
          .local .align 4 .u32 saved; .reg .pred %p; .reg .b32 %m;
          mov.u32 %sum, 0; setp.eq.u32 %p, %n, 0; @%p ret;
          st.local.u32 [saved], %n;
          sub.u32 %m, %n, 1; call (%sum), total, (%m);
          ld.local.u32 %m, [saved]; add.u32 %sum, %sum, %m;
          ret;
        }""",
    ),
)
