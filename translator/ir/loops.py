"""The natural loops of a reducible function."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from translator.ir.flow import Dominators
from translator.ir.nodes import Block


@dataclass(eq=False)
class Loop:
    header: Block
    latches: list[Block]
    blocks: dict[Block, None]
    """An ordered set, which includes the blocks of inner loops."""
    parent: Loop | None = None

    def exits(self) -> list[Block]:
        targets = (target for block in self.blocks for target in block.successors)
        return list(dict.fromkeys(target for target in targets if target not in self.blocks))


class Loops:
    def __init__(self, dominators: Dominators) -> None:
        self._outer_first: list[Loop] = []
        self.innermost: dict[Block, Loop] = {}
        for header in dominators.order:
            latches = [s for s in dominators.sources[header] if dominators.dominates(header, s)]
            if not latches:
                continue
            loop = Loop(header, latches, {header: None}, self.innermost.get(header))
            pending = list(latches)
            while pending:
                block = pending.pop()
                if block not in loop.blocks:
                    loop.blocks[block] = None
                    pending += dominators.sources[block]
            self._outer_first.append(loop)
            self.innermost.update(dict.fromkeys(loop.blocks, loop))

    def __iter__(self) -> Iterator[Loop]:
        return iter(self._outer_first)

    def __reversed__(self) -> Iterator[Loop]:
        return reversed(self._outer_first)
