"""Finds the constructors that registered a module's kernels, so that they can be run again."""

from functools import cache
from typing import NamedTuple

from interceptor.errors import InterceptorError
from interceptor.locate import Library
from interceptor.locate.binary import Binary, Instruction

_REGISTER = "__cudaRegisterFatBinary"
_LINKED = "__cudaRegisterLinkedBinary"
_HARMLESS = ("__cudaRegister", "__cxa_atexit", "__stack_chk_fail")
# With -rdc: constructor, __cudaRegisterLinkedBinary_X, __cudaRegisterLinkedBinary, atexit.
_DEEPEST_CALL = 4
_STUB_BYTES = 16


class Registration(NamedTuple):
    """Offsets from the module's first page."""

    constructors: list[int]
    counters: list[int]
    """With -rdc the last constructor registers for all, which a counter tells. It must be reset."""


class _Calls(NamedTuple):
    names: frozenset[str]
    counters: frozenset[int]


def find_registration(binary: Binary, library: Library | None) -> Registration:
    cudart = {address: name for name, address in library.functions.items()} if library else {}
    linked = binary.functions(".dynsym", _LINKED.encode() + rb"\w+")

    def callee(instruction: Instruction) -> str | int | None:
        """The name of a function of cudart or of another module; else the address, if known."""
        if instruction.target is None:
            name = _import_in(binary, instruction)
        else:
            stub = binary.instructions(instruction.target, _STUB_BYTES)
            jump = next((each for each in stub if each.mnemonic != "endbr64"), instruction)
            name = cudart.get(instruction.target) or _import_in(binary, jump)
        return linked.get(name) or name or instruction.target

    @cache
    def calls(function: int, depth: int) -> _Calls:
        body = list(binary.instructions(function))
        inside = range(function, function + binary.size(function))
        transfers = (each for each in body if each.is_call_or_jump)
        callees = {callee(each) for each in transfers if (each.target or 0) not in inside}
        names = {each for each in callees if isinstance(each, str)}
        counters = _stored_words(body) if _REGISTER in names else set()
        for address in (each for each in callees if isinstance(each, int)):
            deeper = calls(address, depth - 1) if depth else _Calls(frozenset("?"), frozenset())
            names |= deeper.names
            counters |= deeper.counters
        return _Calls(frozenset(names), frozenset(counters))

    constructors, counters = [], set[int]()
    for constructor in binary.initializers():
        found = calls(constructor, _DEEPEST_CALL)
        if _REGISTER not in found.names:
            continue
        if not all(name.startswith(_HARMLESS) for name in found.names):
            raise InterceptorError(
                f"the constructor that registers the kernels of {binary.path} does other work too "
                "(as after -flto), so it cannot be run again",
                "start the program with `zluda-run`",
            )
        constructors.append(constructor - binary.base)
        counters |= found.counters
    return Registration(constructors, [address - binary.base for address in counters])


def _import_in(binary: Binary, instruction: Instruction) -> str:
    slot = instruction.variable if instruction.is_call_or_jump else None
    return binary.import_at(slot) if slot else ""


def _stored_words(body: list[Instruction]) -> set[int]:
    stores = (each for each in body if each.mnemonic in ("mov", "add", "inc"))
    return {each.variable for each in stores if each.variable and each.operands.startswith("dword")}
