"""The table of rules that give instructions their meaning.

A rule's pattern is written like the manual's syntax line, with spaces for dots:

    add|sub [rn|rz|rm|rp] [ftz] [sat] f32

Modifiers may come in any order, types only in the pattern's. A form matches only if the pattern
accounts for every one of its words, so no modifier is ever ignored by accident.
"""

import inspect
import math
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, TypeVar

from translator.errors import TranslationError
from translator.lower.emitter import Emitter
from translator.lower.forms import PRED, TYPES, Form, PtxType
from translator.lower.refusals import refusal
from translator.lower.terms import Term
from translator.ptx.body import Operation

Handler = TypeVar("Handler", bound=Callable[..., None])
Formula = TypeVar("Formula", bound=Callable[..., Term])
Lowering = Callable[[Emitter, Operation], None]


class _Slot(NamedTuple):
    words: frozenset[str]
    optional: bool


class _Rule(NamedTuple):
    pattern: str
    types: list[_Slot]
    modifiers: list[_Slot]
    prepare: Callable[[Form], Lowering]

    def matches(self, form: Form) -> bool:
        types = [type.name for type in form.types]
        for slot in self.types:
            if types and types[0] in slot.words:
                del types[0]
            elif not slot.optional:
                return False
        unfilled = list(self.modifiers)
        for modifier in form.modifiers:
            fitting = [slot for slot in unfilled if modifier in slot.words]
            if not fitting:
                return False
            unfilled.remove(fitting[0])
        return not types and all(slot.optional for slot in unfilled)


_RULES: defaultdict[str, list[_Rule]] = defaultdict(list)


def rule(pattern: str) -> Callable[[Handler], Handler]:
    """Register `handler(code, form, *operands)`, which gets the operands as they are written."""

    def register(handler: Handler) -> Handler:
        check = _operand_check(handler, others=2)

        def prepare(form: Form) -> Lowering:
            def lower(code: Emitter, operation: Operation) -> None:
                check(operation)
                if operation.guard:
                    with code.guarded(code.read(operation.guard, PRED)):
                        handler(code, form, *operation.operands)
                else:
                    handler(code, form, *operation.operands)

            return lower

        add_rule(pattern, prepare)
        return handler

    return register


def computes(pattern: str, sources: str = "0") -> Callable[[Formula], Formula]:
    """Register `formula(form, *terms) -> Term` for an instruction that only sets one register.

    `sources` gives each source operand's type, and its last word stands for any further ones: the
    index of one of the form's types, `wide` for twice the first, or a type's name.
    """

    def register(formula: Formula) -> Formula:
        check = _operand_check(formula, others=0)

        def prepare(form: Form) -> Lowering:
            types = [_source_type(form, word) for word in sources.split()]
            types += types[-1:] * 4

            def lower(code: Emitter, operation: Operation) -> None:
                check(operation)
                _, guard, _, operands = operation
                result = formula(form, *map(code.read, operands[1:], types))
                code.write(operands[0], result, code.read(guard, PRED) if guard else None)

            return lower

        add_rule(pattern, prepare)
        return formula

    return register


def add_rule(pattern: str, prepare: Callable[[Form], Lowering]) -> None:
    names, *words = pattern.split()
    slots = [_Slot(frozenset(word.strip("[]").split("|")), word[0] == "[") for word in words]
    types = [slot for slot in slots if slot.words <= TYPES.keys()]
    modifiers = [slot for slot in slots if slot not in types]
    for name in names.split("|"):
        _RULES[name].append(_Rule(pattern, types, modifiers, prepare))


def patterns() -> set[str]:
    return {each.pattern for rules in _RULES.values() for each in rules}


@lru_cache(maxsize=1 << 14)
def find_lowering(opcode: str) -> Lowering:
    form = Form(opcode)
    for candidate in _RULES.get(form.name, ()):
        if candidate.matches(form):
            return candidate.prepare(form)
    raise refusal(form.opcode)


def _source_type(form: Form, word: str) -> PtxType:
    if word.isdigit():
        return form.types[int(word)]
    return form.type.wide if word == "wide" else TYPES[word]


def _operand_check(function: Callable[..., object], others: int) -> Callable[[Operation], None]:
    """Tests that an operation has an operand for each parameter of `function` but `others`."""
    parameters = inspect.getfullargspec(function)
    named = len(parameters.args) - others
    least, most = named - len(parameters.defaults or ()), math.inf if parameters.varargs else named

    def check(operation: Operation) -> None:
        if not least <= len(operation.operands) <= most:
            problem = "too few operands" if len(operation.operands) < least else "too many operands"
            raise TranslationError(f"{Form(operation.opcode).opcode} has {problem}")

    return check
