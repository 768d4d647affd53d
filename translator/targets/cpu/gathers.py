"""Loads from anywhere.

x86 gathers single words. Anything else is loaded a lane at a time, in assembly, because LLVM would
spend milliseconds on each such load.
"""

from functools import cache

from translator.ir import I32, I64, Type
from translator.targets.cpu.addresses import Address
from translator.targets.writer import (
    POINTER,
    Operand,
    constant,
    listed,
    mangle,
    quote,
    returned,
    spell,
)

_REGISTER = 16
_MOST_REGISTERS = 8
_FIRST = {4: "vmovd", 8: "vmovq", 16: "vmovups"}
_INSERT = {1: "vpinsrb", 2: "vpinsrw", 4: "vpinsrd", 8: "vpinsrq"}


def gather(address: Address, type: Type, count: int) -> list[Operand]:
    """Each lane loads `count` values. An aligned vector among them is not torn."""
    if count > 1 or type.size < I32.size:
        return _lane_by_lane(address, type, count)
    context, out = address.context, address.context.out
    base, index, signed, scale = address.indexed()
    offsets = out.binary("mul", out.resize(index, I64, signed), scale)
    name = f"llvm.masked.gather.{mangle(type, out.width)}.{mangle(POINTER, out.width)}"
    operands = out.offset(address.pointer(base), offsets), context.predicate()
    return [out.call(name, type, out.width, *operands, constant(type, 0, out.width), align=1)]


def _lane_by_lane(address: Address, type: Type, count: int) -> list[Operand]:
    context, out = address.context, address.context.out
    base, index, signed, scale = address.indexed()
    if scale not in (1, 2, 4, 8):
        index, scale = out.binary("mul", out.resize(index, I64, signed), scale), 1
    stand_in = out.splat(out.extract(index, context.first_lane()), out.width)
    indices = out.held(out.select(context.predicate(), index, stand_in))
    fetch = "mov" if index.type is I64 else "movslq" if signed else "movl"
    results: list[Operand] = []
    while len(results) < count:
        most = min(count, _REGISTER // type.size)
        length = min(1 << (count - len(results) - 1).bit_length(), 1 << most.bit_length() - 1)
        first = min(len(results), count - length)  # The last piece may repeat a few.
        size, pointer = length * type.size, out.offset(address.pointer(base), first * type.size)
        at_once = min(16, _MOST_REGISTERS * _REGISTER // size)
        kinds = [(I32, _REGISTER // 4)] * (at_once * size // _REGISTER)
        code = _assembly(fetch, index.type.size, scale, size, at_once)
        registers = []
        for lane in range(0, out.width, at_once):
            operands = listed([pointer, out.offset(indices, lane * index.type.size)])
            # Without a memory operand, the scheduler would move it across stores.
            operands += f", ptr elementtype(i8) {indices.name}"
            call = f"call {spell(*returned(kinds))} {code}({operands})"
            call += " nounwind willreturn memory(read)"
            registers += out.unpack(out.value(*returned(kinds), call), kinds)
        values = out.cast("bitcast", out.concatenate(registers), type, out.width * length)
        results[first:] = [
            out.shuffle(range(each, values.lanes, length), values) for each in range(length)
        ]
    return results


@cache
def _assembly(fetch: str, index_size: int, scale: int, size: int, lanes: int) -> str:
    registers, lines = lanes * size // _REGISTER, []
    base, indices, scratch = (
        f"${registers}",
        f"${registers + 1}",
        "%eax" if fetch == "movl" else "%rax",
    )
    for lane in range(lanes):
        register, place = divmod(lane, _REGISTER // size)
        source = f"({base},%rax,{scale})"
        lines.append(f"{fetch} {lane * index_size}({indices}), {scratch}")
        if place == 0 and size in _FIRST:
            lines.append(f"{_FIRST[size]} {source}, ${register}")
            continue
        if place == 0:
            lines.append(f"vpxor ${register}, ${register}, ${register}")
        lines.append(f"{_INSERT[size]} $${place}, {source}, ${register}, ${register}")
    return f'asm {quote(";".join(lines).encode())}, "{"=&x," * registers}r,r,*m,~{{rax}}"'
