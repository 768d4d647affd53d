"""What the lanes of one of AMD's waves know of each other, whichever warp they belong to."""

from runtime.kernel_record import LANES
from translator.ir import I32
from translator.ir.types import INTEGERS
from translator.targets.writer import Operand, Writer, constant


def wave_lane(out: Writer, wave: int) -> Operand:
    lane = constant(I32, 0)
    for half in ("lo", "hi")[: wave // LANES]:
        lane = out.call(f"llvm.amdgcn.mbcnt.{half}", I32, 1, constant(I32, -1), lane)
    return lane


def wave_ballot(out: Writer, wave: int, vote: Operand) -> Operand:
    return out.call(f"llvm.amdgcn.ballot.i{wave}", INTEGERS[wave], 1, vote)


def read_lane(out: Writer, word: Operand, lane: Operand) -> Operand:
    return out.call("llvm.amdgcn.ds.bpermute", I32, 1, out.binary("shl", lane, 2), word)
