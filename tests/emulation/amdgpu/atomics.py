"""Atomic updates of memory and LDS."""

from operator import add, and_, or_, sub, xor

import numpy as np

from tests.emulation.amdgpu import floats
from tests.emulation.amdgpu.errors import IllegalInstruction
from tests.emulation.amdgpu.float_operations import maximum_number, minimum_number
from tests.emulation.amdgpu.operands import F16, F32, TYPES, U16, U32, operand, unsigned
from tests.emulation.amdgpu.steps import builds
from tests.emulation.amdgpu.transfers import locator, read_words, write_words
from tests.emulation.memory import MemoryFault


def _add_halves(old, data):
    return (old.view(F16) + data.view(F16)).view(U32)


def _add_brain_floats(old, data):
    a, b = ((value.view(U16).astype(U32) << 16).view(F32) for value in (old, data))
    total = (a + b).view(U32)
    return (total + 0x7FFF + (total >> 16 & 1) >> 16).astype(U16).view(U32)


# The new value of memory, from its old one and the instruction's data.
_UPDATES = {
    "add": add,
    "sub": sub,
    "rsub": lambda old, data: data - old,
    "and": and_,
    "or": or_,
    "xor": xor,
    "min": np.minimum,
    "max": np.maximum,
    "inc": lambda old, limit: np.where(old >= limit, 0, old + 1),
    "dec": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
    "swap": lambda old, data: data,
    "storexchg": lambda old, data: data,
    "cmpswap": lambda old, new, expected: np.where(old == expected, new, old),
    "cmpstore": lambda old, new, expected: np.where(old == expected, new, old),
    "cmpst": lambda old, expected, new: np.where(old == expected, new, old),
    "mskor": lambda old, cleared, data: old & ~cleared | data,
}
_FLOAT_UPDATES = {
    "add": add,
    **dict.fromkeys(("min", "min_num"), minimum_number),
    **dict.fromkeys(("max", "max_num"), maximum_number),
}
_PACKED_UPDATES = {("pk_add", "f16"): _add_halves, ("pk_add", "bf16"): _add_brain_floats}


def _find_update(name, kind):
    if (name, kind) in _PACKED_UPDATES:
        return _PACKED_UPDATES[name, kind], U32
    updates = _FLOAT_UPDATES if kind[0] == "f" else _UPDATES
    if name not in updates:
        raise IllegalInstruction("unknown instruction")
    return updates[name], TYPES[kind]


@builds(r"(global|flat)_atomic_(\w+)_(\w+)")
def memory_atomic(instruction, space, name, kind):
    update, dtype = _find_update(name, kind)
    operands = instruction.operands
    returns = len(operands) == (4 if space == "global" else 3)
    vector_address, data, *scalar_address = operands[returns:]
    sources = [operand(data)]
    if name == "cmpswap":
        sources.append(operand(data).after(dtype.itemsize // 4))
    locate = locator(instruction, space, vector_address, scalar_address, dtype.itemsize)
    return _step(locate, lambda waves: update, dtype, operands[:returns], sources)


@builds(rf"ds_(pk_add|{'|'.join(_UPDATES | _FLOAT_UPDATES)})(_rtn)?_([biuf]\d+|bf16)")
def lds_atomic(instruction, name, returns, kind):
    update, dtype = _find_update(name, kind)
    operands, returns = instruction.operands, bool(returns)
    address, *data = operands[returns:]
    locate = locator(instruction, "ds", address, [], dtype.itemsize)

    def flushing(*values):
        return floats.flush(update(*map(floats.flush, values)))

    def update_for(waves):
        """Unlike memory, LDS follows the wave's denormal mode."""
        return flushing if dtype.kind == "f" and not floats.denormals(waves.mode, dtype) else update

    return _step(locate, update_for, dtype, operands[:returns], [operand(text) for text in data])


def _step(locate, update_for, dtype, targets, sources):
    width, targets = dtype.itemsize, [operand(text) for text in targets]

    def step(waves):
        for memory, lanes, addresses in locate(waves):
            if (misaligned := addresses % width != 0).any():
                raise MemoryFault(addresses[misaligned][0])
            data = [
                read_words(waves, each, width // 4, lanes).view(dtype)[:, 0] for each in sources
            ]
            places, place_of_lane = np.unique(addresses, return_inverse=True)
            values = memory.gather(places, width).view(dtype)[:, 0]
            before = values.copy()
            seen = _update_in_turn(update_for(waves), values, place_of_lane, data)
            changed = _differ(values, before)
            memory.scatter(places[changed], values[changed, None].view(np.uint8))
            for target in targets:
                write_words(waves, target, seen[:, None].view(U32), lanes)

    return step


def _differ(a, b):
    return a.view(unsigned(a.dtype)) != b.view(unsigned(b.dtype))


def _update_in_turn(update, values, place_of_lane, data):
    """Applies each lane's update to its place in `values`, and gives what each found there.

    The order is free. In a round, the lanes that would change nothing go first, and then one lane
    for each place. So a crowd of compare-and-swaps on one word takes two rounds.
    """
    seen = np.empty(len(place_of_lane), values.dtype)

    def run_round(lanes):
        places = place_of_lane[lanes]
        seen[lanes] = old = values[places]
        new = update(old, *(each[lanes] for each in data))
        changing = np.flatnonzero(_differ(new, old))
        _, firsts = np.unique(places[changing], return_index=True)
        values[places[changing[firsts]]] = new[changing[firsts]]
        return lanes[np.delete(changing, firsts)]

    pending = run_round(np.arange(len(seen)))
    for lane in run_round(pending).tolist() if len(pending) else ():
        place = slice(place_of_lane[lane], place_of_lane[lane] + 1)
        seen[lane] = values[place.start]
        values[place] = update(values[place], *(each[lane : lane + 1] for each in data))
    return seen
