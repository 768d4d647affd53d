"""Makes a library's kernel into IR, and that into a device's binary."""

from collections.abc import Callable, Sequence
from importlib import import_module

from runtime.backends.cpu.grid import Grid
from runtime.backends.cpu.warp import HEADER_BYTES, Block, ImageHeader
from runtime.kernel_record import CompiledKernel, KernelRecord
from runtime.library_records import Forms
from runtime.native import offset
from translator.ir import (
    I32,
    I64,
    Access,
    Builder,
    Function,
    Instruction,
    Kernel,
    Op,
    Space,
    Special,
    Value,
)
from translator.ir.editing import rewrite
from translator.kernels.generic import specialise
from translator.link import link_image
from translator.native import compile_function
from translator.passes import run_pass
from translator.passes.infer_address_spaces import infer_address_spaces
from translator.passes.inline_calls import inline_calls
from translator.passes.optimise import tidy
from translator.passes.promote_variables import promote_variables
from translator.pipeline import TARGETS
from translator.targets.cpu.processor import host_processor
from translator.targets.host import emit_host_module
from translator.targets.machine import x86_machine
from translator.targets.writer import POINTER, Operand, Writer

_HOST_MODULE = "openblas"
"""Its functions are `function(work, block, warp)`, and run as plain code, once for each block."""
_MEMORY = Access(Space.GENERIC)
_PARAMETERS = offset(Block, "launch") + offset(Grid, "parameters")


class _FlatWriter(Writer):
    """Addresses are offsets from null, since LLVM's loop analysis stops at an `inttoptr`."""

    def pointer(self, address: Operand) -> Operand:
        return self.offset(Operand(POINTER, 1, "null"), address)

    def define(self, header: str) -> None:
        super().define(f"{header} null_pointer_is_valid")


def translate(
    record: KernelRecord, forms: Sequence[int], target: str, variant: int
) -> CompiledKernel:
    """The record's name is that of a module of this package, a dot, and that of a function."""
    module, _, name = record.name.partition(".")
    source = getattr(import_module(f"{__package__}.{module}"), name)
    body = compile_function(specialise(source, Forms(*forms)))
    if module == _HOST_MODULE:
        return _host_image(body)
    return TARGETS[target].translate(Kernel(record, _device_entry(body)), variant).compile()


def _device_entry(body: Function) -> Function:
    def indexes(builder: Builder) -> list[Value]:
        specials = Special.THREAD_X, Special.BLOCK_X
        return [builder.resize(builder.emit(Op.SPECIAL, type=I32, attr=s), I64) for s in specials]

    def leave_generic(builder: Builder, instruction: Instruction) -> None:
        if instruction.attr == _MEMORY:
            instruction.attr = Access(Space.GLOBAL)

    entry = _flatten(Function("entry"), body, indexes)
    rewrite(entry, leave_generic)
    return entry


def _host_image(body: Function) -> CompiledKernel:
    entry = Function("entry", [I64, I64], [])
    _flatten(entry, body, lambda _: list(entry.parameters))
    _load_parameters_first(entry)
    processor = host_processor()
    machine = x86_machine(processor.name, processor.features, loops=True)
    image = link_image(machine.compile(emit_host_module([entry], [], {}, _FlatWriter)))
    header = ImageHeader(entry=HEADER_BYTES + image.symbols[entry.name])
    return CompiledKernel(bytes(header).ljust(HEADER_BYTES, b"\0") + image.data, (), 0, 0)


def _flatten(
    entry: Function, body: Function, more_arguments: Callable[[Builder], list[Value]]
) -> Function:
    """Inline it all, so that the forms decide their branches and addresses show their spaces."""
    builder = Builder(entry)
    work = builder.emit(Op.TO_GENERIC, 0, attr=Space.PARAM)
    builder.call(body, work, *more_arguments(builder))
    builder.emit(Op.RETURN)
    run_pass(inline_calls, entry)
    rewrite(entry, _place_record)
    run_pass(promote_variables, entry)
    tidy(entry)
    tidy(entry)
    run_pass(infer_address_spaces, entry)
    tidy(entry)
    return entry


def _place_record(builder: Builder, instruction: Instruction) -> Value | None:
    if instruction.op is not Op.ADDRESS:
        return None
    symbol = instruction.attr
    if symbol.space is Space.GLOBAL:
        symbol.space = Space.SHARED
    return builder.emit(Op.TO_GENERIC, builder.address(symbol), attr=symbol.space)


def _load_parameters_first(entry: Function) -> None:
    """LLVM cannot know that no store changes them, and would vectorise no loop that reads one."""
    first = Builder(entry)
    place = first.emit(Op.ADD, entry.parameters[0], _PARAMETERS)
    (parameters,) = first.load(place, I64, _MEMORY)

    def hoist(builder: Builder, instruction: Instruction) -> Value | None:
        if instruction.attr != Access(Space.PARAM):
            return None
        field = first.emit(Op.ADD, parameters, first.resize(instruction.args[0], I64))
        return first.load(field, instruction.type, _MEMORY)[0]

    entry.blocks.remove(first.block)
    rewrite(entry, hoist)
    first.jump(entry.blocks[0])
    entry.blocks.insert(0, first.block)
