"""Lowers one function, statement by statement."""

from functools import cached_property

from translator.errors import TranslationError
from translator.ir import I64, Block, Constant, Variable
from translator.lower.contraction import settle_unrounded
from translator.lower.control import return_
from translator.lower.emitter import Emitter
from translator.lower.names import CallParameter, KernelParameter, Names, word_types
from translator.lower.parameters import scatter
from translator.lower.program import Program
from translator.lower.rules import find_lowering
from translator.lower.subnormals import needs_subnormals
from translator.lower.terms import Term
from translator.ptx.body import Close, Declare, Define, Label, Open, Operation, parse_body
from translator.ptx.declarations import Declaration, lay_out
from translator.ptx.module import PtxFunction


class FunctionLowering:
    def __init__(self, program: Program, source: PtxFunction, body: str) -> None:
        self.code = Emitter(program, source)
        self.statements = parse_body(body, source.body_line)
        self.outer_scopes: list[Names] = []
        self.operations = [each for each in self.statements if type(each) is Operation]

    @cached_property
    def moved(self) -> set[str]:
        """The names whose address may be taken."""
        return {
            operands[-1].partition("+")[0]
            for _, _, opcode, operands in self.operations
            if operands and opcode.startswith(("mov", "cvta"))
        }

    def run(self) -> None:
        code = self.code
        code.line = code.source.line
        statement = None
        try:
            self._receive_parameters()
            for statement in self.statements:
                code.line = statement.line
                if type(statement) is Operation:
                    if code.ended:
                        code.enter(code.new_block())
                    find_lowering(statement.opcode)(code, statement)
                else:
                    self._structure(statement)
            if not code.ended:
                return_(code)
        except TranslationError as error:
            instruction = str(statement) if isinstance(statement, Operation) else ""
            raise error.at(code.line, instruction) from None
        code.finish()
        settle_unrounded(code, may_fuse=not code.program.module.is_debug)
        opcodes = {operation.opcode for operation in self.operations}
        code.program.needs_subnormals |= any(map(needs_subnormals, opcodes))

    def _receive_parameters(self) -> None:
        code = self.code
        results, parameters, _ = code.source.signature
        if code.source.is_kernel:
            for parameter, extent in zip(parameters, lay_out(parameters), strict=True):
                place = code.names[parameter.name] = KernelParameter(extent.start)
                code.program.element_sizes[place] = parameter.stride
            return
        for declaration in (*results, *parameters):
            self._declare(declaration)
        words = (Term(code, word) for word in code.function.parameters)
        scatter(code, [parameter.name for parameter in parameters], parameters, words)

    def _structure(self, statement: object) -> None:
        code = self.code
        match statement:
            case Label(name=name):
                self._place(name)
            case Declare(declaration=declaration) if declaration.is_static:
                code.names[declaration.name] = code.program.new_symbol(statement.in_module)
            case Declare(declaration=declaration):
                self._declare(declaration)
            case Define(name=name, meaning=meaning):
                code.names[name] = meaning
            case Open(labels=labels):
                self.outer_scopes.append(code.names)
                code.names = Names(code.names.__getitem__)
                code.names.update((label, Block()) for label in labels)
            case Close():
                code.names = self.outer_scopes.pop()

    def _place(self, label: str) -> None:
        code = self.code
        block = code.names[label]
        if not isinstance(block, Block) or block.instructions or block is code.block:
            raise TranslationError(f"{label} is declared twice")
        if not code.ended:
            code.jump(block)
        code.function.blocks.append(block)
        code.enter(block)

    def _declare(self, declaration: Declaration) -> None:
        code, name = self.code, declaration.name
        if declaration.is_static:
            raise TranslationError(f"a parameter cannot be in .{declaration.space} memory")
        if declaration.space == "reg" and not declaration.is_opaque:
            code.names.declare_register(declaration)
        elif declaration.is_variadic:
            code.names[name] = Variable(I64, name)
        elif declaration.space != "param":
            code.names[name] = code.program.new_symbol(declaration)
        elif name in self.moved:
            symbol = code.names[name] = code.program.new_symbol(declaration)
            symbol.size, symbol.align = symbol.size + -symbol.size % 4, max(symbol.align, 8)
        else:
            words = [Variable(type, name) for type in word_types(declaration)]
            code.names[name] = CallParameter(words)
            for word in words:  # Otherwise a store to part of it would keep an old value alive.
                code.assign(word, Constant(word.type, 0))
