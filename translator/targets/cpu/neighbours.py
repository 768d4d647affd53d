"""Finds the accesses that a thread makes side by side, such as to the fields of a structure.

Where the lanes lie far apart, moving all of a thread's bytes at once saves a gather for each.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from translator.ir import Block, Constant, Instruction, Op, Order, Space, Type, Value
from translator.ir.opcodes import Effect

_LONGEST = 64
"""Bytes."""


class Touch(NamedTuple):
    """The bytes that one load or store reaches."""

    access: Instruction
    base: Value
    start: int
    type: Type
    count: int  # type: ignore[assignment]

    @classmethod
    def of(cls, access: Instruction) -> "Touch":
        base, start = access.args[0], 0
        while type(base) is Instruction and base.op is Op.ADD:
            step = base.args[1]
            if type(step) is not Constant or abs(step.signed) >= 1 << 24:
                break
            base, start = base.args[0], start + step.signed
        if access.op is Op.STORE:
            return cls(access, base, start, access.args[1].type, len(access.args) - 1)
        return cls(access, base, start, access.attr.element or access.type, access.attr.length)

    @property
    def size(self) -> int:
        return self.type.size * self.count

    @property
    def end(self) -> int:
        return self.start + self.size

    def may_overlap(self, other: "Touch") -> bool:
        spaces = {self.access.attr.space, other.access.attr.space}
        if len(spaces) > 1 and Space.GENERIC not in spaces:
            return False
        if self.access.attr.constant or other.access.attr.constant:
            return False
        return self.base is not other.base or (self.start < other.end and other.start < self.end)


class Neighbours(NamedTuple):
    """All can be made in place of `leader`: the first of the loads, or the last of the stores."""

    touches: list[Touch]
    """By address. Stores leave no gaps."""
    leader: Instruction

    @property
    def size(self) -> int:
        return max(touch.end for touch in self.touches) - self.touches[0].start


def find_neighbours(blocks: Iterable[Block]) -> dict[Instruction, Neighbours]:
    found = {}
    for block in blocks:
        # Moving a store later is moving it earlier in the reversed block.
        for storing, order in ((False, block.instructions), (True, block.instructions[::-1])):
            for family in _families(order, storing):
                for group in _groups(family, storing):
                    found.update({touch.access: group for touch in group.touches})
    return found


def _families(instructions: list[Instruction], storing: bool) -> Iterator[list[Touch]]:
    """Accesses from one base, each of which may move up to the first."""
    families: dict[object, tuple[list[Touch], list[Touch]]] = {}  # Each with what it must pass.
    for each in instructions:
        if each.op.effect is Effect.PURE:
            continue
        if each.op not in (Op.LOAD, Op.LOAD_VECTOR, Op.STORE) or each.attr.order is not Order.PLAIN:
            yield from (members for members, _ in families.values())
            families.clear()
            continue
        touch, stores = Touch.of(each), each.op is Op.STORE
        if storing or stores:
            for key, (_, passed) in list(families.items()):
                passed.append(touch)
                if len(passed) > _LONGEST:  # Keeps long blocks linear.
                    yield families.pop(key)[0]
        if stores == storing:
            key = touch.base, each.attr.space, touch.type.size, storing and touch.count
            members, passed = families.setdefault(key, ([], []))
            if any(touch.may_overlap(other) for other in passed if other is not touch):
                yield members
                members, _ = families[key] = [], []
            if storing and not members:
                families[key][1].append(touch)
            members.append(touch)
    yield from (members for members, _ in families.values())


def _groups(family: list[Touch], storing: bool) -> Iterator[Neighbours]:
    turns = {touch.access: turn for turn, touch in enumerate(family)}
    groups: list[list[Touch]] = []
    for touch in sorted(family, key=lambda touch: touch.start):
        if groups and _continues(groups[-1], touch, storing):
            groups[-1].append(touch)
        else:
            groups.append([touch])
    for touches in groups:
        if len(touches) > 1:
            yield Neighbours(touches, min((each.access for each in touches), key=turns.__getitem__))


def _continues(group: list[Touch], touch: Touch, storing: bool) -> bool:
    start = group[0].start
    if touch.end - start > _LONGEST or (touch.start - start) % touch.type.size:
        return False
    return not storing or touch.start == group[-1].end
