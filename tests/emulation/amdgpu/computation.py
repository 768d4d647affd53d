"""Binds an operation of the table to its operands, its output modifiers and the MODE register."""

import numpy as np

from tests.emulation.amdgpu import floats
from tests.emulation.amdgpu.errors import IllegalInstruction
from tests.emulation.amdgpu.operands import F16, F32, F64, MASK, TYPES, U32, Operand, reader, writer
from tests.emulation.amdgpu.waves import EXEC, SCC, VCC

_STATE = {
    "active": lambda waves: waves.active,
    "lane": lambda waves: np.arange(waves.lanes),
    "ieee": lambda waves: np.bool(waves.mode & floats.IEEE),
}
_IMPLICIT = {"scc", "vcc", "exec", "old", *_STATE}


def written_types(operation, words):
    """The types of those among `words` that the assembly text shows."""
    return [_type(operation, word) for word in words if word not in _IMPLICIT]


def _type(operation, word):
    return TYPES[operation.type if word == "T" else word]


class Computation:
    """`evaluate` reads and computes, `commit` writes, and calling it does both."""

    def __init__(self, operation, targets, sources, clamps=False, factor=1):
        results = self._bind(operation, operation.results, targets)
        arguments = self._bind(operation, operation.sources, sources, old=results[0])
        self.readers = [
            _STATE[what] if kind is None else reader(what, kind) for what, kind in arguments
        ]
        self.writers = [writer(*result) for result in results]
        function, result_type = operation.function, results[0][1]
        types = [kind for _, kind in arguments + results if kind is not None]
        if any(kind.kind == "f" for kind in types):
            self._compute = _Floating(operation, types, result_type, clamps, factor)
        elif factor != 1 or (clamps and (len(results) > 1 or result_type == MASK)):
            raise IllegalInstruction("unknown output modifier")
        elif clamps:
            self._compute = _saturating(function, result_type)
        else:
            self._compute = lambda values, mode: function(*values)

    @staticmethod
    def _bind(operation, words, operands, old=None):
        if len(operands) != len(written_types(operation, words)):
            raise IllegalInstruction("unknown form")
        implicit = {
            "scc": (Operand("s", SCC), U32),
            "vcc": (Operand("s", VCC), MASK),
            "exec": (Operand("s", EXEC), TYPES.get(operation.type)),
            "old": old,
            **{word: (word, None) for word in _STATE},
        }
        written = iter(operands)
        return [implicit.get(word) or (next(written), _type(operation, word)) for word in words]

    def evaluate(self, waves):
        return self._compute([read(waves) for read in self.readers], waves.mode)

    def commit(self, waves, results):
        if len(self.writers) == 1:
            self.writers[0](waves, results)
        else:
            for write, result in zip(self.writers, results, strict=True):
                write(waves, result)

    def __call__(self, waves):
        self.commit(waves, self.evaluate(waves))


def together(first, second):
    """A step in which both computations read their operands before either writes."""

    def step(waves):
        kept = second.evaluate(waves).copy()
        first(waves)
        second.commit(waves, kept)

    return step


def _saturating(function, dtype):
    limits = np.iinfo(dtype)

    def compute(values, mode):
        return function(*(value.astype(np.int64) for value in values)).clip(limits.min, limits.max)

    return compute


class _Floating:
    """An operation that reads or writes floats, with what MODE and its modifiers do to them."""

    def __init__(self, operation, types, result_type, clamps, factor):
        self.operation, self.result_type = operation, result_type
        self.clamps, self.factor = clamps, factor
        # A conversion between f32 and another format rounds as the other format does.
        self.rounds_as = F64 if F16 in types or F64 in types else F32

    def __call__(self, values, mode):
        if self.operation.rounds and (direction := floats.rounding(mode, self.rounds_as)):
            with floats.host_rounding(direction):
                return self._apply(values, mode, direction)
        return self._apply(values, mode, floats.NEAREST)

    def _apply(self, values, mode, direction):
        sources = [self._source(value, mode, direction) for value in values]
        results = self.operation.function(*sources)
        if isinstance(results, tuple):
            return self._result(results[0], sources, mode, direction), *results[1:]
        return self._result(results, sources, mode, direction)

    def _source(self, value, mode, direction):
        if value.dtype.kind != "f":
            return value
        always = self.operation.denormals == "kept"
        if not always and not self._keeps(floats.KEEP_INPUT_DENORMALS, value.dtype, mode):
            value = floats.flush(value)
        # numpy rounds f16 arithmetic only to nearest.
        return value.astype(F64) if direction and value.dtype == F16 else value

    def _result(self, raw, sources, mode, direction):
        if self.result_type.kind != "f":
            return raw
        scaled = raw if self.factor == 1 else raw * self.factor
        value = floats.narrow(scaled, self.result_type, direction)
        if not self._keeps(floats.KEEP_OUTPUT_DENORMALS, self.result_type, mode):
            value = self._flush_result(value, raw, sources, direction)
        if self.clamps:
            keeps_nan = np.isnan(value) & (not mode & floats.DX10_CLAMP)
            value = np.where((value > 0) | keeps_nan, np.minimum(value, 1), 0)
        return value

    def _flush_result(self, value, raw, sources, direction):
        """Also flushes what reached the least normal number only by a denormal's coarser rounding.

        This is IEEE 754's "tininess after rounding". It is an assumption: the guides do not say.
        """
        least = np.finfo(value.dtype).smallest_normal
        if self.operation.rounds and (abs(value) == least).any():
            if raw.dtype == value.dtype:
                wide = (each.astype(F64) if each.dtype.kind == "f" else each for each in sources)
                raw = self.operation.function(*wide)
            doubled = floats.narrow(2 * self.factor * raw, value.dtype, direction)
            value = np.where(abs(doubled) < 2 * least, value * 0, value)
        return floats.flush(value)

    def _keeps(self, which, dtype, mode):
        return floats.denormals(mode, dtype) & which and self.operation.denormals != "flushed"
