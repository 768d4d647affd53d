"""Runs the generator's PTX one thread at a time, sharing no code with the translator.

A thread is a Python generator that yields a `Meeting` wherever it must wait for others.
"""

import itertools
import operator
import re
from collections import defaultdict
from typing import NamedTuple

_OPERATIONS = {
    "mov": int,
    "cvt": int,
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "mad": lambda a, b, c: a * b + c,
    "div": operator.floordiv,
    "rem": operator.mod,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": operator.lshift,
    "shr": operator.rshift,
    "min": min,
    "max": max,
    "selp": lambda a, b, choice: a if choice else b,
}
# An address holds its array's number above these bits, so `cvta` has nothing to do.
_OFFSET_BITS = 32
_ARRAYS = {
    name: index << _OFFSET_BITS
    for index, name in enumerate(["input", "output", "board", "cells", "frame", "array"])
}


class Instruction(NamedTuple):
    guard: str | None
    name: str
    modifiers: list[str]
    operands: list[str]
    bits: int
    signed: bool


class Meeting(NamedTuple):
    members: int | None
    """A mask of the warp's lanes, or None for the whole block."""
    offer: int


class Registers(dict):
    def __missing__(self, name):
        if name[0] == "!":
            return not self[name[1:]]
        if "+" in name:
            base, offset = name.split("+")
            return self[base] + int(offset)
        return self.setdefault(name, int(name))


def _parse(text):
    """Each function's parameters, instructions, and labels."""
    functions = {}
    for name, parameters, body in re.findall(r"(\w+)\(([^\n]*)\)\n\{\n(.*?)\n\}", text, re.DOTALL):
        code, labels = [], {}
        for line in body.splitlines():
            words = re.findall(r"[^\s,;(){}\[\]]+", line)
            if words[0].endswith(":"):
                labels[words[0][:-1]] = words[2:] or len(code)
            elif not words[0].startswith("."):
                guard = words.pop(0)[1:] if line[0] == "@" else None
                opcode, *modifiers = words[0].split(".")
                kind = re.search(r"\.([bsu])(\d+)$", words[0])
                bits, signed = (int(kind[2]), kind[1] == "s") if kind else (1, False)
                code.append(Instruction(guard, opcode, modifiers, words[1:], bits, signed))
        functions[name] = re.findall(r"%\w+", parameters), code, labels
    return functions


def _wrap(number, bits, signed=False):
    half = signed << bits - 1
    return (number + half) % (1 << bits) - half


class Thread:
    def __init__(self, functions, arrays, specials):
        self.functions = functions
        self.arrays = [*arrays, bytearray(64), bytearray(64)]
        self.specials = {**specials, **_ARRAYS}

    def run(self, function, arguments=()):
        """Gives the function's result, or None if the thread has exited."""
        parameters, code, labels = self.functions[function]
        registers = Registers({**self.specials, **dict(zip(parameters, arguments, strict=True))})
        position = 0
        while True:
            step = code[position]
            position += 1
            if step.guard and not registers[step.guard]:
                continue
            operands = step.operands
            match step.name:
                case "bra":
                    position = labels[operands[0]]
                case "brx":
                    position = labels[labels[operands[1]][registers[operands[0]]]]
                case "ret" | "exit":
                    return registers.get("%result") if step.name == "ret" else None
                case "call":
                    result = yield from self.run(operands[1], [registers[o] for o in operands[2:]])
                    if result is None:
                        return None
                    registers[operands[0]] = result
                case "bar" | "barrier" | "vote" | "shfl":
                    yield from self._meet(step, registers)
                case "atom":  # A thread runs until it meets others, so it finds every lock free.
                    registers[operands[0]] = 0
                case "membar":
                    pass
                case "cvta":
                    registers[operands[0]] = registers[operands[1]]
                case "ld" | "st" | "red":
                    self._access(step, registers)
                case _:
                    registers[operands[0]] = _compute(step, registers)

    def _meet(self, step, registers):
        result, values = step.operands[0], [registers[name] for name in step.operands[1:]]
        if step.name.startswith("bar"):
            offers = yield Meeting(None, values[1] if values else 0)
            if values:
                registers[result] = sum(offers.values())
            return
        offers = yield Meeting(_wrap(values[-1], 32), values[0])
        lane, mode = registers["%laneid"], step.modifiers[1]
        if step.name == "shfl":
            amount = values[1]
            lanes = {
                "idx": amount,
                "bfly": lane ^ amount,
                "up": lane - amount,
                "down": lane + amount,
            }
            registers[result] = offers.get(lanes[mode], 0)
        elif mode == "ballot":
            registers[result] = sum(offer << other for other, offer in offers.items())
        else:
            registers[result] = {"any": any, "all": all}[mode](offers.values())

    def _access(self, step, registers):
        if "param" in step.modifiers:
            registers[step.operands[0]] = registers[step.operands[1]]
            return
        names, size = list(step.operands), step.bits // 8
        address = registers[names.pop(-1 if step.name == "ld" else 0)]
        array, start = self.arrays[address >> _OFFSET_BITS], _wrap(address, _OFFSET_BITS)
        assert start + size * len(names) <= len(array) and start % (size * len(names)) == 0
        for name, at in zip(names, itertools.count(start, size)):
            old = int.from_bytes(array[at : at + size], "little", signed=step.signed)
            if step.name == "ld":
                registers[name] = _wrap(old, max(32, step.bits))
            else:
                new = registers[name] + (old if step.name == "red" else 0)
                array[at : at + size] = _wrap(new, step.bits).to_bytes(size, "little")


def _compute(step, registers):
    values = [_wrap(registers[name], step.bits, step.signed) for name in step.operands[1:]]
    variant = step.modifiers[0]
    if step.name == "setp":
        return getattr(operator, variant)(*values)
    result = _OPERATIONS[step.name](*values)
    bits = int(variant[1:]) if step.name == "cvt" else 64 if variant == "wide" else step.bits
    return _wrap(result >> 32 if variant == "hi" else result, bits)


def _run_block(threads):
    live, answers, waiting = dict(enumerate(threads)), dict.fromkeys(range(len(threads))), {}
    while live:
        assert answers, "the threads are deadlocked"
        for index, answer in answers.items():
            try:
                waiting[index] = live[index].send(answer)
            except StopIteration:
                del live[index]
        groups, answers = defaultdict(list), {}
        for index, meeting in waiting.items():
            groups[None if meeting.members is None else (index // 32, meeting.members)].append(
                index
            )
        for key, arrived in groups.items():
            expected = [i for i in live if not key or (i // 32 == key[0] and key[1] >> i % 32 & 1)]
            if len(arrived) == len(expected):
                offers = {i % 32 if key else i: waiting.pop(i).offer for i in arrived}
                answers.update(dict.fromkeys(arrived, offers))


def evaluate(program):
    """The bytes that the kernel leaves in its zero-filled output."""
    functions, output = _parse(program.text), bytearray(program.output_size)
    width, height, depth = program.shape
    for block in range(program.blocks):
        arrays = program.input, output, bytearray(1024), bytearray(program.shared_size)
        threads = []
        for z, y, x in itertools.product(range(depth), range(height), range(width)):
            specials = {"%tid.x": x, "%tid.y": y, "%tid.z": z, "%ntid.x": width, "%ntid.y": height}
            specials |= {"%ntid.z": depth, "%nctaid.x": program.blocks}
            specials |= {"%ctaid.x": block, "%laneid": len(threads) % 32}
            threads.append(Thread(functions, arrays, specials).run("random"))
        _run_block(threads)
    return bytes(output)
