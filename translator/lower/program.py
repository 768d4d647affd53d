"""What the functions of one kernel share: its symbols, and the list of functions still to lower."""

from translator.errors import TranslationError
from translator.ir import Function, Space, Symbol, Type
from translator.lower.names import word_types
from translator.lower.terms import Library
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
        self.barriers: Symbol | None = None
        """The state of the barriers that wait for only some of the block, if any does."""
        self._symbols: dict[str, Symbol] = {}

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

    def lookup(self, name: str) -> Symbol | PtxFunction | None:
        variable = self.module.variables.get(name)
        if variable is None:
            return self.module.functions.get(name)
        if name not in self._symbols:
            self._symbols[name] = new_symbol(variable)
        return self._symbols[name]


def call_types(signature: Signature) -> tuple[list[Type], list[Type]]:
    """The IR types of a function's parameters and of its results."""
    return (
        [word for parameter in signature.parameters for word in word_types(parameter)],
        [word for result in signature.results for word in word_types(result)],
    )


def new_symbol(variable: Declaration) -> Symbol:
    if variable.is_opaque or variable.space not in SPACES:
        raise TranslationError(f".{variable.space} .{variable.type} variables are not supported")
    space = Space.LOCAL if variable.space == "param" else SPACES[variable.space]
    external = "extern" in variable.qualifiers
    if external and space is not Space.SHARED:
        raise TranslationError(f"{variable.name} is not defined in this module", help=LINK_HELP)
    size = 0 if external else variable.size
    return Symbol(variable.name, space, size, variable.align, dynamic=external)
