"""Places a kernel's variables, in the same way for every target."""

from runtime.kernel_record import MAX_LOCAL_BYTES
from translator.errors import TranslationError
from translator.ir import I32, Builder, Function, Op, Space, Special, Symbol, Value

MIN_ALIGNMENT = 16
_LOCAL_LIMIT = MAX_LOCAL_BYTES - (12 << 10)
"""Leaves room for the padding of frames."""
THREAD_AXES = (Special.THREAD_X, Special.THREAD_Y, Special.THREAD_Z)
BLOCK_SIZES = (Special.BLOCK_SIZE_X, Special.BLOCK_SIZE_Y, Special.BLOCK_SIZE_Z)


def align(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


def symbols_in(functions: list[Function], *spaces: Space) -> list[Symbol]:
    named = (each.attr for f in functions for each in f.instructions() if each.op is Op.ADDRESS)
    return list(dict.fromkeys(symbol for symbol in named if symbol.space in spaces))


def pack(symbols: list[Symbol]) -> tuple[dict[Symbol, int], int]:
    """Each symbol's offset, and where the static ones end: dynamic ones all start there."""
    offsets, end = {}, 0
    for symbol in symbols:
        if not symbol.dynamic:
            offsets[symbol] = align(end, symbol.align)
            end = offsets[symbol] + symbol.size
    dynamic = [symbol for symbol in symbols if symbol.dynamic]
    start = align(end, max([MIN_ALIGNMENT, *(symbol.align for symbol in dynamic)]))
    return offsets | dict.fromkeys(dynamic, start), start if dynamic else end


def check_memory(entry: Function) -> None:
    _, needed = pack(symbols_in(entry.reachable(), Space.LOCAL))
    if needed > _LOCAL_LIMIT:
        raise TranslationError(
            f"a thread needs more than {_LOCAL_LIMIT >> 10} KB of local memory",
            help="make its local arrays smaller, or keep them in global memory",
        )


def variable_table(functions: list[Function]) -> dict[str, int]:
    """The module variables that the functions name, each with its index in the launch's table."""
    names = dict.fromkeys(s.name for s in symbols_in(functions, Space.GLOBAL, Space.CONSTANT))
    return {name: index for index, name in enumerate(names)}


def special(builder: Builder, which: Special) -> Value:
    return builder.emit(Op.SPECIAL, type=I32, attr=which)


def thread_index(builder: Builder, position: Value, axis: Special) -> Value:
    """One coordinate of the thread that has this position in its block."""
    number = THREAD_AXES.index(axis)
    for size in BLOCK_SIZES[:number]:
        position = builder.emit(Op.UDIV, position, special(builder, size))
    return builder.emit(Op.UREM, position, special(builder, BLOCK_SIZES[number]))
