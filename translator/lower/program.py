"""What the functions of one kernel share: its symbols, and the list of functions still to lower."""

from functools import cached_property

from translator.errors import TranslationError
from translator.ir import I64, Access, Function, Op, Space, Special, Symbol, Type, Value
from translator.lower.names import KernelParameter, word_types
from translator.lower.terms import Code, Library, Place, Term
from translator.ptx.declarations import Declaration, Signature
from translator.ptx.module import PtxFunction, PtxModule

SPACES = {
    "global": Space.GLOBAL,
    "const": Space.CONSTANT,
    "shared": Space.SHARED,
    "shared::cta": Space.SHARED,
    "shared::cluster": Space.SHARED,  # Every cluster is one block.
    "local": Space.LOCAL,
    "param": Space.PARAM,
    "param::entry": Space.PARAM,
    "param::func": Space.PARAM,
}
LINK_HELP = "link the program's device code into one module, or build it without -rdc=true"


class Program:
    def __init__(self, module: PtxModule, kernel: PtxFunction) -> None:
        self.module = module
        self.kernel = kernel
        self.functions = {kernel: Function(kernel.name)}
        self.pending = [kernel]
        self.direct_calls: dict[PtxFunction, list[PtxFunction]] = {}
        self.library: Library = {}
        self.needs_subnormals = False
        self.element_sizes: dict[Symbol | KernelParameter, int] = {}
        self.counted_barriers: set[int | None] = set()
        """The numbers of those that are given a thread count. None is any number."""
        self.block_barriers: dict[Value, Term] = {}
        """Each instruction that waits for the whole block, with its barrier's number."""
        self._zeroed: dict[str, Symbol] = {}
        self._symbols: dict[str, Symbol] = {}

    @cached_property
    def shared_bytes(self) -> int:
        """The static shared memory that the PTX declares."""
        return self.module.shared_bytes(self.kernel.name)

    def function(self, source: PtxFunction) -> Function:
        """The IR of a device function, whose blocks may not be there yet."""
        if source not in self.functions:
            self.functions[source] = Function(source.name, *call_types(source.signature))
            self.pending.append(source)
        return self.functions[source]

    def called_directly(self) -> list[PtxFunction]:
        """The kernel, and what it reaches without a call through a pointer."""
        found = [self.kernel]
        seen = set(found)
        for caller in found:
            fresh = dict.fromkeys(f for f in self.direct_calls.get(caller, ()) if f not in seen)
            found += fresh
            seen.update(fresh)
        return found

    def zeroed_shared(self, name: str, size: int) -> Symbol:
        """Shared memory of the translator's own, which `add_prologue` clears for each block."""
        return self._zeroed.setdefault(name, Symbol(name, Space.SHARED, size, align=8))

    def add_prologue(self) -> None:
        if not self._zeroed:
            return
        entry = self.functions[self.kernel]
        body, entry.blocks = entry.blocks, []
        code = Code(entry, self.library)
        with code.when((code.special(Special.WARP) | code.special(Special.LANE)).eq(0).value):
            for symbol in self._zeroed.values():
                start = Place(Term(code, code.address(symbol)), Access(Space.SHARED))
                for offset in range(0, symbol.size, I64.size):
                    start.offset(offset).store(code.constant(0, I64))
        code.op(Op.BARRIER)
        code.jump(body[0])
        entry.blocks += body

    def lookup(self, name: str) -> Symbol | PtxFunction | None:
        variable = self.module.variables.get(name)
        if variable is None:
            return self.module.functions.get(name)
        if name not in self._symbols:
            self._symbols[name] = self.new_symbol(variable)
        return self._symbols[name]

    def new_symbol(self, variable: Declaration) -> Symbol:
        if variable.is_opaque or variable.space not in SPACES:
            raise TranslationError(
                f".{variable.space} .{variable.type} variables are not supported"
            )
        space = Space.LOCAL if variable.space == "param" else SPACES[variable.space]
        external = "extern" in variable.qualifiers
        if external and space is not Space.SHARED:
            raise TranslationError(f"{variable.name} is not defined in this module", help=LINK_HELP)
        size = 0 if external else variable.size
        symbol = Symbol(variable.name, space, size, variable.align, dynamic=external)
        self.element_sizes[symbol] = variable.stride
        return symbol


def call_types(signature: Signature) -> tuple[list[Type], list[Type]]:
    """The IR types of a function's parameters and of its results."""
    return (
        [word for parameter in signature.parameters for word in word_types(parameter)],
        [word for result in signature.results for word in word_types(result)],
    )
