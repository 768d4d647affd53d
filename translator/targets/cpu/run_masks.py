"""Which elements of a run's range the running lanes touch."""

from translator.ir import I16, I64, Type
from translator.targets.cpu.context import Context
from translator.targets.cpu.runs import Run
from translator.targets.writer import Operand, mangle, table

_DOUBLE_WORD = Type("i128", 128)


def exact_masks(context: Context, run: Run) -> list[Operand]:
    """For lanes that do not overlap. The range is cut into equal vectors, each with its mask."""
    out = context.out
    if run.length == len(run.elements) or not run.is_orderly:
        owners = [out.width] * run.length
        for lane, element in enumerate(run.elements, run.first_lane):
            owners[element : element + run.each] = [lane] * run.each
        return [out.shuffle(owners, context.predicate())]
    # Asked to spread a mask out, LLVM would move its bits one by one.
    width, masks = min(run.length & -run.length, 64), []
    carried = Operand(_DOUBLE_WORD, 1, "0")
    for first in range(0, run.length, width):
        earlier = run.first_lane + sum(element < first for element in run.elements)
        places = sum(1 << e - first for e in run.elements if first <= e < first + width)
        bits = out.resize(out.binary("lshr", context.mask, earlier % out.width), I64)
        starts = out.call("llvm.x86.bmi.pdep.64", I64, 1, bits, bits.like(places))
        touched = out.binary("mul", out.resize(starts, _DOUBLE_WORD), (1 << run.each) - 1)
        touched = out.binary("or", touched, carried)
        masks.append(context.predicate(out.resize(touched, Type(f"i{width}", width))))
        carried = out.binary("lshr", touched, width)
    return masks


def covering_masks(context: Context, run: Run) -> list[Operand]:
    """For a load, which may take whatever lies between two elements that it needs."""
    if run.is_orderly:
        return exact_masks(context, run)
    out, count = context.out, len(run.elements)
    running = out.shuffle(range(run.first_lane, run.first_lane + count), context.predicate())

    def extreme(name: str, elements: list[int], absent: int) -> Operand:
        places = table(I16, elements)
        wanted = out.select(running, places, places.like(absent))
        found = out.call(f"llvm.vector.reduce.{name}.{mangle(I16, count)}", I16, 1, wanted)
        return out.splat(found, run.length)

    start = extreme("umin", list(run.elements), -1)
    end = extreme("umax", [element + run.each for element in run.elements], 0)
    places = table(I16, range(run.length))
    return [out.binary("and", out.compare("uge", places, start), out.compare("ult", places, end))]
