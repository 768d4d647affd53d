"""Passes the parameters and results of calls as IR values, a word at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from translator.errors import TranslationError, excerpt
from translator.ir import Access, Space, Symbol, Variable
from translator.ir.types import INTEGERS
from translator.lower.emitter import Emitter
from translator.lower.forms import TYPES, PtxType
from translator.lower.names import CallParameter, word_types
from translator.lower.terms import Place, Term, join
from translator.ptx.declarations import Declaration


def load_parameter(code: Emitter, parameter: CallParameter, offset: int, type: PtxType) -> Term:
    pieces = [
        (_word(code, word) >> shift).resize(INTEGERS[bits])
        for word, shift, bits in _pieces(parameter, offset, type.bits)
    ]
    return join(pieces).bitcast(type.ir)


def store_parameter(code: Emitter, parameter: CallParameter, offset: int, term: Term) -> None:
    pieces = _pieces(parameter, offset, term.type.bits)
    parts = term.unsigned().split(INTEGERS[pieces[0][2]])
    for (word, shift, bits), part in zip(pieces, parts, strict=True):
        if bits < word.type.bits:
            kept = _word(code, word) & ~((1 << bits) - 1 << shift)
            part = part.resize(word.type) << shift | kept
        code.assign(word, part.value)


def gather(
    code: Emitter, operands: Sequence[str], declarations: Sequence[Declaration]
) -> list[Term]:
    """The words of a call's arguments, or of a function's results."""
    words: list[Term] = []
    for operand, declaration in _paired(code, operands, declarations):
        meaning, types = code.names[operand], word_types(declaration)
        if isinstance(meaning, CallParameter):
            words += (_word(code, word) for word in meaning.words)
        elif isinstance(meaning, Symbol) and declaration.space == "param":
            words += (_home(code, meaning, i * t.size).load(t)[0] for i, t in enumerate(types))
        else:
            words.append(code.read(operand, TYPES[declaration.type]).bits().resize(types[0]))
    return words


def scatter(
    code: Emitter,
    operands: Sequence[str],
    declarations: Sequence[Declaration],
    words: Iterable[Term],
) -> None:
    """The inverse of `gather`."""
    remaining = iter(words)
    for operand, declaration in _paired(code, operands, declarations):
        meaning = code.names[operand]
        for index, word in enumerate(islice(remaining, len(word_types(declaration)))):
            if isinstance(meaning, CallParameter):
                code.assign(meaning.words[index], word.value)
            elif isinstance(meaning, Symbol):
                _home(code, meaning, index * word.type.size).store(word)
            else:
                code.write(operand, word.resize(INTEGERS[TYPES[declaration.type].bits]))


def _paired(
    code: Emitter, operands: Sequence[str], declarations: Sequence[Declaration]
) -> Iterator[tuple[str, Declaration]]:
    if len(operands) != len(declarations):
        raise TranslationError(f"the call has {len(operands)} operands for {len(declarations)}")
    for operand, declaration in zip(operands, declarations, strict=True):
        meaning, types = code.names[operand], word_types(declaration)
        if isinstance(meaning, CallParameter):
            fits = [word.type for word in meaning.words] == types
        else:
            fits = isinstance(meaning, Symbol) or (len(types) == 1 and not declaration.is_opaque)
        if not fits:
            raise TranslationError(f"{excerpt(operand)} does not have its parameter's size")
        yield operand, declaration


def _pieces(parameter: CallParameter, offset: int, bits: int) -> list[tuple[Variable, int, int]]:
    """Where some bits lie, in pieces of one size: each one's word, position in it, and size."""
    width = parameter.words[0].type.bits if parameter.words else 0
    if not 0 <= 8 * offset <= width * len(parameter.words) - bits:
        raise TranslationError("the access lies outside the parameter")
    step = min(bits, width, 8 * (offset & -offset) or bits)
    starts = range(8 * offset, 8 * offset + bits, step)
    return [(parameter.words[start // width], start % width, step) for start in starts]


def _word(code: Emitter, word: Variable) -> Term:
    return Term(code, code.fetch(word))


def _home(code: Emitter, symbol: Symbol, offset: int) -> Place:
    return Place(Term(code, code.address(symbol)) + offset, Access(Space.LOCAL))
