"""Random numbers in cuRAND's order. A thread draws from one sequence, each time its turn comes."""

from runtime.library_records import MRG_MODULI, THREADS, Distribution, Draw, Element, Engine
from runtime.native import address, f64, i32, inline, load, store, u32, u64
from translator.kernels.engines import State, jump, output, philox, step
from translator.kernels.functions import exponential, logarithm, sine_and_cosine
from translator.kernels.generic import FORMS, Real, load_number, store_number
from translator.kernels.numbers import fused, nth, square_root

_MRG_TO_BITS = 1.000000048662
_MRG_TO_UNIT = 1 / MRG_MODULI[0]


@inline
def seed(draw: Draw, thread: int, block: int) -> None:
    """The sequences before the one whose turn it is start a step further on."""
    sequence, first = block * THREADS + thread, draw.first
    if FORMS.a == Engine.PHILOX:
        counter = (u64(first[1]) << 32 | first[0]) + (sequence < draw.turn // 4)
        store(u64, draw.states + 8 * sequence, counter)
        return
    a, b, c, d, e, f = first[0], first[1], first[2], first[3], first[4], first[5]
    bit = 0
    while draw.sequences - 1 >> bit:
        if sequence >> bit & 1:
            a, b, c, d, e, f = jump(draw.jumps, bit, a, b, c, d, e, f)
        bit += 1
    if sequence < draw.turn:
        a, b, c, d, e, f = step(a, b, c, d, e, f)
    _keep(draw, sequence, a, b, c, d, e, f)


@inline
def draw_in_turns(draw: Draw, thread: int, block: int) -> None:
    """A turn gives one number, or a pair of normal ones."""
    is_pair = FORMS.options >= Distribution.NORMAL
    is_wide = FORMS.a == Engine.XORWOW and FORMS.compute == Element.F64
    first = block * THREADS + thread
    sequence = _sequence(draw, draw.turn + first)
    a, b, c, d, e, f = _recall(draw, sequence)
    for turn in range(first, draw.count // 2 if is_pair else draw.count, draw.sequences):
        w = x = y = z = u32(0)
        for _ in range(1 << i32(is_pair) + i32(is_wide)):
            a, b, c, d, e, f = step(a, b, c, d, e, f)
            w, x, y, z = x, y, z, output(a, b, c, d, e, f)
        if FORMS.options == Distribution.BITS:
            word = u32(f64(z) * _MRG_TO_BITS) if FORMS.a == Engine.MRG32K3A else z
            store(u32, draw.output + 4 * turn, word)
        elif is_pair:
            p, q = _shape(draw, _uniform(w if is_wide else y, x), _uniform(y if is_wide else z, z))
            store_number(Real, nth(draw.output, 2 * turn), p)
            store_number(Real, nth(draw.output, 2 * turn + 1), q)
        else:
            store_number(Real, nth(draw.output, turn), _uniform(y if is_wide else z, z))
    _keep(draw, sequence, a, b, c, d, e, f)


@inline
def draw_in_fours(draw: Draw, thread: int, block: int) -> None:
    """Philox gives four numbers at a time, and moves on only once the last of them is taken."""
    first = block * THREADS + thread
    sequence = _sequence(draw, draw.turn // 4 + first)
    counter = load(u64, draw.states + 8 * sequence)
    for index in range(4 * first - draw.turn % 4, draw.count, 4 * draw.sequences):
        w, x, y, z = philox(draw.key, u32(sequence), counter)
        if FORMS.options == Distribution.BITS:
            _offer_words(draw, index, w, x)
            _offer_words(draw, index + 2, y, z)
        elif FORMS.compute == Element.F64:
            _offer(draw, index, _uniform(w, x), _uniform(y, z))
            w, x, y, z = philox(draw.key, u32(sequence), counter + 1)
            _offer(draw, index + 2, _uniform(w, x), _uniform(y, z))
        else:
            _offer(draw, index, _uniform(w, 0), _uniform(x, 0))
            _offer(draw, index + 2, _uniform(y, 0), _uniform(z, 0))
        if index + 4 <= draw.count:
            counter += FORMS.number_bytes // 4
    store(u64, draw.states + 8 * sequence, counter)


@inline
def _offer_words(draw: Draw, index: int, first: u32, second: u32) -> None:
    if 0 <= index < draw.count:
        store(u32, draw.output + 4 * index, first)
    if 0 <= index + 1 < draw.count:
        store(u32, draw.output + 4 * index + 4, second)


@inline
def _offer(draw: Draw, index: int, first: Real, second: Real) -> None:
    first, second = _shape(draw, first, second)
    if 0 <= index < draw.count:
        store_number(Real, nth(draw.output, index), first)
    if 0 <= index + 1 < draw.count:
        store_number(Real, nth(draw.output, index + 1), second)


@inline
def _uniform(word: u32, extra: u32) -> Real:
    """Above 0, and at most 1. Only a double that does not come from MRG32k3a takes the extra."""
    if FORMS.a == Engine.MRG32K3A:
        return Real(f64(word) * _MRG_TO_UNIT)
    if FORMS.compute == Element.F64:
        return Real(u64(word) ^ u64(extra) << 21) * 2.0**-53 + 2.0**-54
    return Real(word) * 2.0**-32 + 2.0**-33


@inline
def _shape(draw: Draw, first: Real, second: Real) -> tuple[Real, Real]:
    """Two uniform numbers to two of the distribution, by Box and Muller's method."""
    if FORMS.options == Distribution.UNIFORM:
        return first, second
    radius = square_root(-2 * logarithm(first))
    sine, cosine = sine_and_cosine(second)
    mean = load_number(Real, address(draw.shape))
    deviation = load_number(Real, nth(address(draw.shape), 1))
    first, second = fused(radius * sine, deviation, mean), fused(radius * cosine, deviation, mean)
    if FORMS.options == Distribution.LOG_NORMAL:
        return exponential(first), exponential(second)
    return first, second


@inline
def _sequence(draw: Draw, turn: int) -> int:
    return turn if turn < draw.sequences else turn - draw.sequences


@inline
def _recall(draw: Draw, sequence: int) -> State:
    at, row = draw.states + 4 * sequence, 4 * draw.sequences
    a, b, c = load(u32, at), load(u32, at + row), load(u32, at + 2 * row)
    return a, b, c, load(u32, at + 3 * row), load(u32, at + 4 * row), load(u32, at + 5 * row)


@inline
def _keep(draw: Draw, sequence: int, a: u32, b: u32, c: u32, d: u32, e: u32, f: u32) -> None:
    at, row = draw.states + 4 * sequence, 4 * draw.sequences
    store(u32, at, a)
    store(u32, at + row, b)
    store(u32, at + 2 * row, c)
    store(u32, at + 3 * row, d)
    store(u32, at + 4 * row, e)
    store(u32, at + 5 * row, f)
