"""Code that is made once, as a function of its own, however many places need it."""

from collections.abc import Callable, Sequence
from itertools import accumulate

from translator.targets.cpu.context import FUNCTION_ATTRIBUTES, Context
from translator.targets.cpu.lanes import WarpWriter
from translator.targets.writer import POINTER, Kind, Operand, listed, returned, spell

Body = Callable[..., Sequence[Operand] | None]
"""Takes the new function's context, then its operands."""

_KEEPS_REGISTERS = '"no_caller_saved_registers"'
_RARE = f'cold {_KEEPS_REGISTERS} "target-features"="-vzeroupper" {FUNCTION_ATTRIBUTES}'


def call_shared(
    context: Context, key: object, operands: Sequence[Operand], body: Body
) -> list[Operand]:
    """An ordinary call, which keeps a long kernel quick to compile. `key` stands for the body."""
    out, passed = context.out, [context.block, context.warp, context.mask, *operands]
    key = "shared", key, context.mask.bits, *_kinds(operands)
    if key not in out.module.helpers:
        inner, mask = context.for_another_function(), Operand(out.mask_type, 1, "%mask")
        inner.mask = mask if context.mask.bits is None else context.mask
        own = [Operand(*operand[:2], f"%own{index}") for index, operand in enumerate(operands)]
        results = body(inner, *own) or []
        inner.out.give_back(results)
        name, parameters = f"shared{len(out.module.helpers)}", [inner.block, inner.warp, mask, *own]
        header = (
            f"internal fastcc {spell(*returned(_kinds(results)))} @{name}({listed(parameters)})"
        )
        inner.out.define(f"{header} {FUNCTION_ATTRIBUTES}")
        out.module.helpers[key] = name, _kinds(results)
    return out.call_function(*out.module.helpers[key], passed, "fastcc")


def call_rare(
    context: Context, key: object, operands: Sequence[Operand], body: Body
) -> list[Operand]:
    """A slow call that costs the code around it nothing, since it keeps every register.

    LLVM forgets that a call changes the registers of its narrow operands and of some results. So
    those go through memory, and the function is not `internal`, which would undo that.
    """
    out, passed = context.out, [context.mask, *operands]
    key = "rare", key, *_kinds(operands)
    if key not in out.module.helpers:
        inner, parcel = context.for_another_function(), Operand(POINTER, 1, "%parcel")
        inner.mask, *own = _unpack(inner.out, parcel, _kinds(passed))
        results = body(inner, *own) or []
        _pack(inner.out, parcel, results)
        inner.out.give_back([])
        name = f"rare{len(out.module.helpers)}"
        inner.out.define(
            f"hidden void @{name}({listed([inner.block, inner.warp, parcel])}) {_RARE}"
        )
        out.module.helpers[key] = name, _kinds(results)
    name, kinds = out.module.helpers[key]
    parcel = out.scratch(max(_places(kinds)[-1], _places(_kinds(passed))[-1]))
    _pack(out, parcel, passed)
    arguments = listed([context.block, context.warp, parcel])
    out.line(f"call void @{name}({arguments}) {_KEEPS_REGISTERS}")
    return _unpack(out, parcel, kinds)


def _kinds(operands: Sequence[Operand]) -> list[Kind]:
    return [operand[:2] for operand in operands]


def _places(kinds: Sequence[Kind]) -> list[int]:
    return [0, *accumulate(max(8, type.size * lanes) for type, lanes in kinds)]


def _pack(out: WarpWriter, parcel: Operand, operands: Sequence[Operand]) -> None:
    for operand, place in zip(operands, _places(_kinds(operands)), strict=False):
        out.store(out.offset(parcel, place), operand)


def _unpack(out: WarpWriter, parcel: Operand, kinds: Sequence[Kind]) -> list[Operand]:
    places = zip(kinds, _places(kinds), strict=False)
    return [out.load(out.offset(parcel, place), *kind) for kind, place in places]
