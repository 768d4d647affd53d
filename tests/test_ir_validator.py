"""The validator accepts well-formed IR and names what is wrong with the rest."""

import pytest

from translator.ir import F32, I1, I32, I64, Access, Builder, Constant, Function, Op, Space
from translator.ir.validate import InvalidIR, validate


def mixed_widths(builder, number, _):
    builder.emit(Op.ADD, number, Constant(I64, 1))


def integer_as_float(builder, number, _):
    builder.emit(Op.FADD, number, number)


def narrowing_extension(builder, number, _):
    builder.emit(Op.ZEXT, builder.resize(number, I64), type=I32)


def short_global_address(builder, number, _):
    builder.load(number, F32, Access(Space.GLOBAL))


def use_beyond_its_branch(builder, number, flag):
    with builder.when(flag):
        doubled = builder.emit(Op.ADD, number, number)
    builder.emit(Op.ADD, doubled, 1)


def phi_without_an_edge(builder, number, flag):
    start = builder.block
    with builder.when(flag):
        pass
    builder.emit(Op.PHI, number, type=I32, blocks=[start])


def two_terminators(builder, *_):
    builder.emit(Op.EXIT)


def built(body):
    function = Function("subject", [I32, I1], [I32])
    builder = Builder(function)
    body(builder, *function.parameters)
    builder.emit(Op.RETURN, function.parameters[0])
    return function


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        (mixed_widths, "ADD .* wrong types"),
        (integer_as_float, "FADD .* wrong types"),
        (narrowing_extension, "ZEXT .* wrong types"),
        (short_global_address, "LOAD .* wrong types"),
        (use_beyond_its_branch, "ADD .* does not reach"),
        (phi_without_an_edge, "PHI .* does not reach"),
        (two_terminators, "one terminator"),
    ],
)
def test_only_the_flaw_is_refused(body, complaint):
    validate(built(lambda builder, number, _: builder.emit(Op.ADD, number, 1)))
    with pytest.raises(InvalidIR, match=complaint):
        validate(built(body))
