"""How a kernel puts together a thread's place in the whole grid."""

from runtime.backends.cpu.warp import SECTION
from translator.ir import I32, Access, Constant, Function, Instruction, Op, Special, Value
from translator.ir.editing import spread, users
from translator.passes.remove_dead_code import remove_dead_code
from translator.targets.cpu.layouts import IN_GRID

_EXCHANGED: dict[object, Special] = {
    Special[f"{name}_{axis}"]: Special[f"{name}_{other}"]
    for name in ("THREAD", "BLOCK", "BLOCK_SIZE", "GRID_SIZE")
    for axis, other in ("XY", "YX")
}
_KEEPS_THE_STEP = {Op.ADD, Op.SUB, Op.ZEXT, Op.SEXT, Op.PHI, Op.SMIN, Op.SMAX, Op.SELECT}
_LONGEST_ELEMENT = 16


class GridIndexes:
    """An axis is "X" or "Y"."""

    def __init__(self, entry: Function) -> None:
        self._entry, self._used_by = entry, users(entry)
        self._specials = [each for each in entry.instructions() if each.op is Op.SPECIAL]

    def is_flat(self, axis: str) -> bool:
        """Whether the kernel uses only `blockIdx * blockDim + threadIdx` on that axis."""
        products, sums = self._uses("BLOCK", axis), self._uses("THREAD", axis)
        size = Special[f"BLOCK_SIZE_{axis}"]
        return (
            bool(sums)
            and all(each.op is Op.MUL and size in map(_detail, each.args) for each in products)
            and all(each.op is Op.ADD and not products.isdisjoint(each.args) for each in sums)
            and all(sums.issuperset(self._used_by.get(each, ())) for each in products)
        )

    def flatten(self, axis: str) -> None:
        """Make those sums `IN_GRID`, and that axis x."""
        for each in self._uses("THREAD", axis):
            each.op, each.args, each.attr = Op.SPECIAL, [], IN_GRID
        for each in self._specials if axis == "Y" else ():
            each.attr = _EXCHANGED.get(each.attr, each.attr)
        remove_dead_code(self._entry)

    def count_dense(self, axis: str) -> int:
        """The accesses that seem to step through memory along that axis."""
        reached = spread(self._uses("THREAD", axis), self._used_by, _keeps_the_step)
        accesses = (each for each in self._entry.instructions() if isinstance(each.attr, Access))
        return sum(each.args[0] in reached for each in accesses if each.args)

    def rows_continue(self, row: int) -> bool:
        """Whether the threads of neighbouring blocks, of that width, carry on each other's rows."""

        def scales_by_row(user: Instruction) -> bool:
            if user.op is Op.SHL:
                return user.args[1] == Constant(I32, row.bit_length() - 1)
            if user.op is Op.ZEXT:
                return all(each.op in (Op.MUL, Op.SHL) for each in self._used_by.get(user, ()))
            factors = {*user.args, *map(_detail, user.args)}
            return user.op is Op.MUL and bool(factors & {Constant(I32, row), Special.BLOCK_SIZE_X})

        uses = self._uses("BLOCK", "X")
        return bool(uses) and (row < SECTION or all(map(scales_by_row, uses)))

    def _uses(self, name: str, axis: str) -> set[Instruction]:
        sources = (each for each in self._specials if each.attr is Special[f"{name}_{axis}"])
        return {user for each in sources for user in self._used_by.get(each, ())}


def _detail(value: Value) -> object:
    return value.attr if isinstance(value, Instruction) and value.op is Op.SPECIAL else None


def _keeps_the_step(user: Instruction) -> bool:
    if user.op in (Op.MUL, Op.SHL) and isinstance(factor := user.args[1], Constant):
        return (factor.bits if user.op is Op.MUL else 1 << min(factor.bits, 8)) <= _LONGEST_ELEMENT
    return user.op in _KEEPS_THE_STEP
