"""Passes the parameters and results of calls as IR values, a word at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from translator.errors import TranslationError, excerpt
from translator.ir import I64, Access, Space, Symbol, Variable
from translator.ir.types import INTEGERS
from translator.lower.emitter import Emitter
from translator.lower.forms import TYPES, U64, PtxType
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
    if len(operands) == len(declarations) - 1 and declarations[-1].is_variadic:
        return [*gather(code, operands, declarations[:-1]), code.constant(0, I64)]
    words: list[Term] = []
    for operand, declaration in _paired(code, operands, declarations):
        meaning, types = code.names[operand], word_types(declaration)
        if declaration.is_variadic:
            words.append(_address_of_variadic(code, operand).resize(I64))
        elif isinstance(meaning, CallParameter):
            words += (_word(code, word) for word in meaning.words)
        elif isinstance(meaning, Symbol) and declaration.space == "param":
            words += (_home(code, meaning, i * t.size).load(t)[0] for i, t in enumerate(types))
        else:
            parts = code.read_all(operand, *_parts(declaration))
            step = len(parts) // len(types)
            words += (join(parts[i * step :][:step]).resize(t) for i, t in enumerate(types))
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
        meaning, own = code.names[operand], list(islice(remaining, len(word_types(declaration))))
        if isinstance(meaning, CallParameter):
            for variable, word in zip(meaning.words, own, strict=True):
                code.assign(variable, word.value)
        elif isinstance(meaning, Symbol):
            _store_words(code, meaning, own)
        else:
            type, count = _parts(declaration)
            pieces = (piece for word in own for piece in word.split(type.ir))
            code.write_all(operand, list(islice(pieces, count)))


def _paired(
    code: Emitter, operands: Sequence[str], declarations: Sequence[Declaration]
) -> Iterator[tuple[str, Declaration]]:
    if len(operands) != len(declarations):
        raise TranslationError(f"the call has {len(operands)} operands for {len(declarations)}")
    for operand, declaration in zip(operands, declarations, strict=True):
        meaning, types = code.names[operand], word_types(declaration)
        if isinstance(meaning, CallParameter):
            fits = declaration.is_variadic or [word.type for word in meaning.words] == types
        else:
            in_registers = len(types) == 1 or not declaration.dimensions
            fits = isinstance(meaning, Symbol) or (in_registers and not declaration.is_opaque)
        if not fits:
            raise TranslationError(f"{excerpt(operand)} does not have its parameter's size")
        yield operand, declaration


def _parts(declaration: Declaration) -> tuple[PtxType, int]:
    """The type and the number of the registers that hold it."""
    if declaration.is_variadic:
        return U64, 1
    if declaration.type == "b128":
        return U64, 2 * declaration.vector
    return TYPES[declaration.type], declaration.vector


def _address_of_variadic(code: Emitter, operand: str) -> Term:
    home = code.names[operand]
    if isinstance(home, CallParameter):
        words = [_word(code, word) for word in home.words]
        home = Symbol(operand, Space.LOCAL, sum(word.type.size for word in words), align=16)
        _store_words(code, home, words)
    if not isinstance(home, Symbol):
        raise TranslationError(f"{excerpt(operand)} is not a .param array")
    return Term(code, code.address(home))


def _store_words(code: Emitter, symbol: Symbol, words: list[Term]) -> None:
    for index, word in enumerate(words):
        _home(code, symbol, index * word.type.size).store(word)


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
