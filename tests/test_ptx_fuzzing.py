"""Damaged, huge and deeply nested PTX is refused with its line, and nothing else goes wrong."""

import random
import re

import pytest

from tests.support.toolkit import PROGRAMS, build
from translator.errors import TranslationError
from translator.ir.validate import validate
from translator.lower import lower_kernel, sketch_kernel
from translator.ptx import PtxModule, limits

HEADER = ".version 8.0\n.target sm_80\n.address_size 64\n"
LONG = 300_000
"""Work that grew with the square of this would not end."""
NOISE = ["", "-1", "0", "9" * 30, "08", "1.5", "_", "%tid", *'{}[](),.;:@!|+<"', "/*", "\n"]


def kernel(body):
    return f".entry k() {{ .reg .b32 %r<2>; {body} }}"


def lower_all(text):
    module = PtxModule((HEADER + text).encode())
    for each in module.record().kernels:
        sketch_kernel(module, each.name)
        lower_kernel(module, each.name)


def damaged(tokens, generator):
    tokens = list(tokens)
    place, other = generator.sample([i for i, token in enumerate(tokens) if not token.isspace()], 2)
    repeat = "".join(tokens[place : place + 20]) + tokens[place]
    tokens[place] = generator.choice(
        [generator.choice(NOISE), tokens[other], tokens[other], repeat]
    )
    return "".join(tokens)


def outcome(lower, module, name):
    """The refusal, or None."""
    try:
        lowered = lower(module, name)
    except TranslationError as error:
        assert error.line
        return error.args
    for function in lowered.entry.reachable():
        validate(function)
    return None


@pytest.mark.parametrize(
    ("program", "rounds"),
    [("ptx_inline_assembly", 100), ("ptx_lone_clusters", 100), ("call_function_pointers", 40)],
)
def test_damaged_ptx_is_refused_or_valid_and_check_says_which(program, rounds, request):
    text = build(PROGRAMS / f"{program}.cu", flags=["-ptx"]).read_text()
    text = re.sub("//.*", "", text)
    tokens = re.findall(r"[\w%$]+|\s+|.", text)
    generator, refused = random.Random(1), 0
    rounds *= 20 if request.config.getoption("thorough") else 1
    for _ in range(rounds):
        changed = damaged(tokens, generator)
        try:
            module = PtxModule(changed.encode())
            kernels = module.record().kernels
        except TranslationError as error:
            assert error.line
            refused += 1
            continue
        names = [k.name for k in kernels if module.kernel_text(k.name) not in text]
        outcomes = [outcome(lower_kernel, module, name) for name in names]
        assert outcomes == [outcome(sketch_kernel, module, name) for name in names]
        refused += any(outcomes)
    assert rounds / 4 < refused < rounds


PAST_LIMITS = {
    "an expression has": lambda: kernel(f"mov.b32 %r1, {'(' * LONG}1{')' * LONG};"),
    "an array has": lambda: f".global .u8 x{'[9]' * 33};",
    "bytes long": lambda: kernel(".param .b8 x[1 << 40];"),
    "a function has": lambda: kernel(" " * limits.MAX_BODY_BYTES),
}


@pytest.mark.parametrize("cause", PAST_LIMITS)
def test_past_a_limit_the_refusal_names_it(cause):
    with pytest.raises(TranslationError, match=cause):
        lower_all(PAST_LIMITS[cause]())


@pytest.mark.parametrize(
    ("frame", "run"),
    [
        (".global .u8 x#!;", " "),
        (".global .attribute(#.u8 x;", " "),
        (".global .u8 x[] = {#};", "1"),
        (".entry k#()( {}", " "),
        (".entry k()#", ".pragma "),
        (".entry k#{}", ".func ("),
        (".entry k() {#}", "a "),
        (".entry k() {#}", ".reg "),
        ("#", ".weak "),
    ],
)
def test_long_runs_are_read_once(frame, run):
    with pytest.raises(TranslationError):
        lower_all(frame.replace("#", run * LONG))
