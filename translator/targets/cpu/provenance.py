"""What values derive from. This only steers choices between equally right ways to emit them."""

from collections.abc import Iterable

from translator.analysis.uniformity import Uniformity
from translator.ir import Constant, Instruction, Op, Special, Value

_FROM_MEMORY = {Op.LOAD, Op.LOAD_VECTOR, Op.ATOMIC, Op.COMPARE_EXCHANGE}
_MOVES_DATA = {Op.LOAD, Op.LOAD_VECTOR, Op.STORE}
_LINE_DISTANCE = 4096
_TILE_DISTANCE = 1024
"""A tile streams through many rows at once, which must fit the first cache together."""


def _neighbourhood(address: Value) -> tuple[Value, int]:
    if isinstance(address, Instruction) and address.op is Op.ADD:
        base, step = address.args
        if isinstance(step, Constant):
            return base, round(step.signed / 64)
    return address, 0


class Provenance:
    def __init__(self, uniformity: Uniformity) -> None:
        self._used_by = uniformity.used_by
        everything = [each for block in uniformity.schedule.order for each in block.instructions]
        self.from_data = self._spread(
            each
            for each in everything
            if each.op in _FROM_MEMORY and uniformity.shape(each).is_varying
        )
        """Values in which the lanes' own data has a part."""
        from_column, from_row = (
            self._spread(each for each in everything if each.attr is axis)
            for axis in (Special.BLOCK_X, Special.BLOCK_Y)
        )
        leaders: dict[tuple[Value, int], Value] = {}
        for address in (each.args[0] for each in everything if each.op in _MOVES_DATA):
            if address in from_column or address in from_row:
                leaders.setdefault(_neighbourhood(address), address)
        self.streams: dict[Value | None, int] = {
            address: _TILE_DISTANCE if address in from_row else _LINE_DISTANCE
            for address in leaders.values()
        }
        """How far to prefetch for addresses that move on with the block; one of each close few."""

    def _spread(self, sources: Iterable[Instruction]) -> set[Value]:
        pending = list(sources)
        reached: set[Value] = set(pending)
        while pending:
            fresh = [user for user in self._used_by.get(pending.pop(), ()) if user not in reached]
            reached.update(fresh)
            pending += fresh
        return reached
