"""What values derive from. This only steers choices between equally right ways to emit them."""

from collections.abc import Iterable

from translator.ir import Instruction, Op, Special, Value
from translator.targets.cpu.uniformity import Uniformity

_FROM_MEMORY = {Op.LOAD, Op.LOAD_VECTOR, Op.ATOMIC, Op.COMPARE_EXCHANGE}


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
        self.from_block_index = self._spread(
            each for each in everything if each.attr in (Special.BLOCK_X, Special.BLOCK_Y)
        )

    def _spread(self, sources: Iterable[Instruction]) -> set[Value]:
        pending = list(sources)
        reached: set[Value] = set(pending)
        while pending:
            fresh = [user for user in self._used_by.get(pending.pop(), ()) if user not in reached]
            reached.update(fresh)
            pending += fresh
        return reached
