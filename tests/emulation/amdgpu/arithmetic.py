"""Builds the steps of arithmetic instructions, in each of their encodings."""

# Importing these fills the table.
from tests.emulation.amdgpu import division, float_operations, integer_operations  # noqa: F401
from tests.emulation.amdgpu.computation import Computation, together, written_types
from tests.emulation.amdgpu.errors import IllegalInstruction
from tests.emulation.amdgpu.fused import fma
from tests.emulation.amdgpu.lanes import with_lane_pattern
from tests.emulation.amdgpu.names import common_name
from tests.emulation.amdgpu.operands import HALVES, Operand, operand
from tests.emulation.amdgpu.processors import CDNA3
from tests.emulation.amdgpu.steps import builds
from tests.emulation.amdgpu.table import Operation, operation
from tests.emulation.amdgpu.waves import EXEC, VCC

_SDWA_FIELDS = {
    "DWORD": None,
    **{f"WORD_{index}": (16 * index, 16) for index in range(2)},
    **{f"BYTE_{index}": (8 * index, 8) for index in range(4)},
}


def arithmetic(instruction):
    """The builder for every instruction that has no other."""
    return _step(instruction, operation(instruction.name), _operands(instruction))


def _operands(instruction):
    return [operand(text) for text in instruction.operands]


def _step(instruction, operation, operands):
    count = len(written_types(operation, operation.results))
    targets, sources = operands[:count], operands[count:]
    if instruction.suffix == "_sdwa":
        _select_fields(instruction, targets, sources)
    elif targets:
        _select_halves(instruction, operation, targets, sources)
    factor = instruction.number("mul", 1) / instruction.number("div", 1)
    computation = Computation(operation, targets, sources, instruction.flag("clamp"), factor)
    if instruction.suffix.endswith("_dpp"):
        return with_lane_pattern(instruction, computation, operation.sources.count("ieee"))
    return computation


def _select_fields(instruction, targets, sources):
    take = instruction.modifiers.pop
    for index, source in enumerate(sources[:2]):
        sources[index] = source._replace(field=_SDWA_FIELDS[take(f"src{index}_sel")])
    field = _SDWA_FIELDS[take("dst_sel", "DWORD")]
    unused = take("dst_unused", "UNUSED_PAD")
    targets[0] = targets[0]._replace(field=field, unused=unused if field else "UNUSED_PAD")


def _select_halves(instruction, operation, targets, sources):
    """`op_sel` has a bit for each source, then one for the destination."""
    types = written_types(operation, operation.sources + operation.results)
    selectors = instruction.numbers("op_sel")
    if "old" in operation.sources and selectors:
        del selectors[len(sources)]
    selected = [*sources, targets[0]]
    for index, high in enumerate(selectors):
        if high and types[index].itemsize != 2:
            raise IllegalInstruction("op_sel on an operand that has no halves")
        if high:
            selected[index] = selected[index]._replace(field=HALVES[high])
    *sources[:], targets[0] = selected
    # On CDNA3 a 16-bit result clears the high half, but for instructions that are VOP3 alone.
    legacy = instruction.processor.generation == CDNA3 and instruction.suffix
    if legacy or targets[0].file == "s":
        targets[0] = targets[0]._replace(unused="UNUSED_PAD")


@builds(r"v_cmpx_(.*)")
def compare_into_exec(instruction, comparison):
    compare, operands = operation(f"v_cmp_{comparison}"), _operands(instruction)
    if instruction.processor.generation != CDNA3:
        return _step(instruction, compare, [Operand("s", EXEC), *operands])
    twice = compare._replace(
        function=lambda a, b: (compare.function(a, b),) * 2, results=["mask", "mask"]
    )
    return _step(instruction, twice, [operands[0], Operand("s", EXEC), *operands[1:]])


@builds(r"v_dual_.*")
def dual(instruction):
    def half(part):
        target, *sources = _operands(part)
        if part.name == "v_dual_cndmask_b32":
            sources.append(Operand("s", VCC))
        return Computation(operation(part.name.replace("_dual", "")), [target], sources)

    return together(half(instruction), half(instruction.partner))


@builds(r"v_swap_(b16|b32)")
def swap(instruction, kind):
    move, (a, b) = operation(f"v_mov_{kind}"), _operands(instruction)
    return together(Computation(move, [a], [b]), Computation(move, [b], [a]))


@builds(r"v_pk_(?!mov)(.*_[biuf](16|32))")
def packed(instruction, name, bits):
    each = operation(common_name(f"v_{name}"))
    target, *sources = _operands(instruction)
    clamps = instruction.flag("clamp")

    def half(index, selector, negation):
        selectors = instruction.numbers(selector, [index] * len(sources))
        signs = instruction.numbers(negation, [0] * len(sources))
        chosen = [
            _half_of(source, high, bits)._replace(negated=bool(negated))
            for source, high, negated in zip(sources, selectors, signs, strict=True)
        ]
        return Computation(each, [_half_of(target, index, bits)], chosen, clamps)

    return together(half(0, "op_sel", "neg_lo"), half(1, "op_sel_hi", "neg_hi"))


def _half_of(whole, high, bits):
    if bits == "16":
        return whole._replace(field=HALVES[high])
    if whole.file in ("s", "v", "a"):
        return whole.after(high)
    if high:  # What an inline constant holds above its low 32 bits.
        return Operand("inline", -1 if isinstance(whole.value, int) and whole.value < 0 else 0)
    return whole


@builds(r"v_pk_mov_b32")
def packed_move(instruction):
    target, *sources = _operands(instruction)
    selectors = instruction.numbers("op_sel", [0, 0])
    instruction.ignore("op_sel_hi")
    low, high = (
        Computation(
            operation("v_mov_b32"), [target.after(i)], [_half_of(sources[i], selectors[i], "32")]
        )
        for i in (0, 1)
    )
    return together(low, high)


@builds(r"v_fma_mix(?:_f32|(lo|hi)_f16)")
def mixed_fma(instruction, half):
    """`op_sel_hi` says which sources are f16, and `op_sel` which half of each is meant."""
    target, *sources = _operands(instruction)
    are_narrow = instruction.numbers("op_sel_hi", [0, 0, 0])
    for index, high in enumerate(instruction.numbers("op_sel", [0, 0, 0])):
        if are_narrow[index]:
            sources[index] = sources[index]._replace(field=HALVES[high])
    if half:
        target = target._replace(field=HALVES[half == "hi"])
    mixed = Operation(
        lambda *values: fma(*(value.astype("f4") for value in values)),
        "f16" if half else "f32",
        sources=["f16" if narrow else "f32" for narrow in are_narrow],
        results=["T"],
        rounds=True,
    )
    return Computation(mixed, [target], sources, instruction.flag("clamp"))


@builds(r"v_dot(4|8)_i32_iu[84]")
def mixed_sign_dot_product(instruction, count):
    """`neg_lo` says which of the factors are signed."""
    factors = ["i32" if signed else "u32" for signed in instruction.numbers("neg_lo", [0, 0])[:2]]
    dot = Operation(integer_operations.dot_product(int(count)), "i32", [*factors, "T"], ["T"])
    return _step(instruction, dot, _operands(instruction))
