"""LLVM's code generator for AMD's GPUs, kept away from a fold that it gets wrong.

LLVM 22 turns `(x + y) + 0 + carry` into one addition, which also carries when `x + y` alone does,
and likewise for subtractions. That matters only where it takes a comparison from the carry flag.
The optimiser makes such comparisons out of other code, so they are respelled after it has run.
"""

import re
from functools import cache
from itertools import permutations

import llvmlite.binding as llvm

from translator.targets.machine import Machine

_DEFINITION = re.compile(r"(%\S+) = (add|sub|xor) (?:nuw |nsw )*i\d+ (\S+), ([^\s,]+)")
_COMPARISON = re.compile(r"(?m)(%\S+) = icmp (?:samesign )?(u..|eq|ne) (i32|i64) (\S+), (\S+)$")
_SATURATION = re.compile(r"(%\S+) = .*call .*@llvm\.u(add|sub)\.sat\.i64\(i64 (.*), i64 (.*)\).*")


class AmdMachine(Machine):
    def optimise(self, text: str) -> llvm.ModuleRef:
        module = super().optimise(text)
        optimised = str(module)
        hidden = "".join(map(_hide_carries, re.split(r"(?m)^(?=define )", optimised)))
        return module if hidden == optimised else llvm.parse_assembly(hidden, llvm.create_context())


amd_machine = cache(AmdMachine)


def _hide_carries(function: str) -> str:
    definitions = {name: parts for name, *parts in _DEFINITION.findall(function)}

    def comparison(match: re.Match[str]) -> str:
        name, predicate, type, a, b = match.groups()
        ordered = predicate[0] == "u"
        for value, other in permutations((a, b)):
            opcode, *terms = definitions.get(value, [""])
            # `~a < b` says the same as `a + b < a`, and `a == -1` as `a + 1 == 0`.
            if ordered and ("-1" in terms if opcode == "xor" else other in terms):
                return _ordered(name, predicate, type, a, b)
            if not ordered and type == "i64" and (other == "-1" or (opcode and other == "0")):
                return _equal(name, predicate, a, b)
        return match[0]

    return _SATURATION.sub(_saturated, _COMPARISON.sub(comparison, function))


def _lines(name: str, *steps: str) -> str:
    """In each step, `$` and a number stand for the result of an earlier one."""
    stem = f"%carry.{name[1:]}."
    *earlier, last = (step.replace("$", stem) for step in steps)
    return "\n".join(
        [*(f"{stem}{i} = {step}" for i, step in enumerate(earlier)), f"{name} = {last}"]
    )


def _borrow(type: str, a: str, b: str) -> list[str]:
    """Steps after which `$5` is negative if a < b, unsigned."""
    steps = f"xor {a}, {b}; xor $0, -1; sub {a}, {b}; and $1, $2; and $0, {b}; or $3, $4"
    return [step.replace(" ", f" {type} ", 1) for step in steps.split("; ")]


def _ordered(name: str, predicate: str, type: str, a: str, b: str) -> str:
    if predicate in ("ugt", "ule"):
        a, b = b, a
    sign = "slt" if predicate in ("ult", "ugt") else "sge"
    return _lines(name, *_borrow(type, a, b), f"icmp {sign} {type} $5, 0")


def _equal(name: str, predicate: str, a: str, b: str) -> str:
    either_word = f"xor i64 {a}, {b}", "lshr i64 $0, 32", "or i64 $0, $1", "trunc i64 $2 to i32"
    return _lines(name, *either_word, f"icmp {predicate} i32 $3, 0")


def _saturated(match: re.Match[str]) -> str:
    name, opcode = match[1], match[2]
    a, b = (operand.split()[-1] for operand in match.group(3, 4))
    if opcode == "sub":
        return _lines(
            name, *_borrow("i64", a, b), "ashr i64 $5, 63", "xor i64 $6, -1", "and i64 $2, $7"
        )
    total = f"%sum.{name[1:]}"
    steps = _lines(name, *_borrow("i64", total, a), "ashr i64 $5, 63", f"or i64 {total}, $6")
    return f"{total} = add i64 {a}, {b}\n{steps}"
