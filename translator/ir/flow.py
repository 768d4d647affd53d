"""Orders and dominance in a function's control-flow graph."""

from collections.abc import Callable, Iterable

from translator.ir.nodes import Block, Function

Edges = Callable[[Block], Iterable[Block]]


def depth_first(root: Block, edges: Edges) -> list[Block]:
    """Reverse postorder of what `root` reaches: but for back edges, a block follows its sources."""
    finished = []
    seen = {root}
    path = [(root, iter(edges(root)))]
    while path:
        for target in path[-1][1]:
            if target not in seen:
                seen.add(target)
                path.append((target, iter(edges(target))))
                break
        else:
            finished.append(path.pop()[0])
    return finished[::-1]


def reverse_postorder(function: Function) -> list[Block]:
    return depth_first(function.blocks[0], lambda block: block.successors)


def predecessors(blocks: list[Block]) -> dict[Block, list[Block]]:
    sources: dict[Block, list[Block]] = {block: [] for block in blocks}
    for block in blocks:
        for target in block.successors:
            sources[target].append(block)
    return sources


class Dominators:
    """The dominator tree of what `root` reaches (Cooper, Harvey and Kennedy's iteration)."""

    def __init__(self, root: Block, edges: Edges) -> None:
        self.order = depth_first(root, edges)
        self.sources: dict[Block, list[Block]] = {block: [] for block in self.order}
        for block in self.order:
            for target in edges(block):
                self.sources[target].append(block)
        self._position = {block: index for index, block in enumerate(self.order)}
        self.parent = {root: root}
        changed = True
        while changed:
            changed = False
            for block in self.order[1:]:
                parent = self.common(s for s in self.sources[block] if s in self.parent)
                changed |= self.parent.get(block) is not parent
                self.parent[block] = parent
        self.children: dict[Block, list[Block]] = {block: [] for block in self.order}
        for block in self.order[1:]:
            self.children[self.parent[block]].append(block)
        self.preorder = depth_first(root, self.children.__getitem__)
        self._first = {block: index for index, block in enumerate(self.preorder)}
        self._last = dict(self._first)
        for block in reversed(self.preorder):
            parent = self.parent[block]
            self._last[parent] = max(self._last[parent], self._last[block])

    @classmethod
    def of(cls, function: Function) -> "Dominators":
        return cls(function.blocks[0], lambda block: block.successors)

    def common(self, blocks: Iterable[Block]) -> Block:
        """The nearest block that dominates all of them."""
        result, *others = blocks
        position, parent = self._position, self.parent
        for other in others:
            while result is not other:
                if position[result] > position[other]:
                    result = parent[result]
                else:
                    other = parent[other]
        return result

    def dominates(self, upper: Block, lower: Block) -> bool:
        return self._first[upper] <= self._first[lower] <= self._last[upper]

    def frontiers(self) -> dict[Block, set[Block]]:
        """For each block, the joins where its dominance ends."""
        found: dict[Block, set[Block]] = {block: set() for block in self.order}
        for join, sources in self.sources.items():
            for block in sources if len(sources) > 1 else ():
                while block is not self.parent[join] and join not in found[block]:
                    found[block].add(join)
                    block = self.parent[block]
        return found
