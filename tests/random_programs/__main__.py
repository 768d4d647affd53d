"""Runs random kernels on whichever driver `libcuda.so.1` is, and names those that go wrong.

zluda-run python -m tests.random_programs FIRST_SEED COUNT [--reduce]
"""

import argparse
import sys

import numpy as np

from tests.conformance.driver import HEADER, Driver
from tests.random_programs.evaluator import evaluate
from tests.random_programs.generator import Program


def wrong_offsets(driver, program):
    output = np.zeros(program.output_size, "u1")
    given = np.frombuffer(program.input, "u1").copy()
    driver.run(HEADER + program.text, "random", program.blocks, program.shape, given, output)
    return np.flatnonzero(output != np.frombuffer(evaluate(program), "u1"))


def reduce(driver, seed):
    """The same program without each statement that its failure does not need."""
    omitted = set()
    for number in range(Program(seed).statements):
        if len(wrong_offsets(driver, Program(seed, omitted | {number}))):
            omitted.add(number)
    return Program(seed, omitted)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--reduce", action="store_true", help="print each failure, made small")
    options = parser.parse_args()
    driver, failures = Driver(), 0
    for seed in range(options.first, options.first + options.count):
        program = Program(seed)
        print(f"seed {seed}, {program.blocks} blocks of {program.shape}:", end=" ", flush=True)
        wrong = wrong_offsets(driver, program)
        print(f"{len(wrong)} WRONG bytes, from offset {wrong[0]}" if len(wrong) else "right")
        failures += bool(len(wrong))
        if len(wrong) and options.reduce:
            print(reduce(driver, seed).text)
    sys.exit(bool(failures))


main()
