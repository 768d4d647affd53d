"""Branches, calls and the ends of threads."""

from runtime.kernel_record import Fault, Service
from translator.errors import TranslationError, excerpt
from translator.ir import I64, Block, Op
from translator.lower.device_runtime import RUNTIME_FUNCTIONS
from translator.lower.emitter import Emitter
from translator.lower.forms import PRED, U32, U64, Form
from translator.lower.parameters import gather, scatter
from translator.lower.program import LINK_HELP, Program, call_types
from translator.lower.rules import add_rule, rule
from translator.lower.terms import Cell, Code, Term
from translator.ptx.body import Operation, split_operands
from translator.ptx.declarations import Signature
from translator.ptx.initializers import function_address
from translator.ptx.module import PtxFunction

SERVICES = {
    "vprintf": Service.PRINTF,
    "__assertfail": Service.ASSERT_FAIL,
    "malloc": Service.MALLOC,
    "free": Service.FREE,
}


def _branch(code: Emitter, operation: Operation) -> None:
    """A branch's guard is its condition, so it is not an ordinary rule."""
    target = _label(code, ",".join(operation.operands))
    if operation.guard:
        _branch_if(code, code.read(operation.guard, PRED), target)
    else:
        code.jump(target)


add_rule("bra [uni]", lambda form: _branch)


@rule("brx idx [uni]")
def indexed_branch(code: Emitter, form: Form, index: str, table: str) -> None:
    labels = code.names[table]
    if not isinstance(labels, list) or not labels:
        raise TranslationError(f"{excerpt(table)} is not a list of .branchtargets")
    _search(code, code.read(index, U32), [_label(code, label) for label in labels], 0)


def _search(code: Emitter, index: Term, targets: list[Block], first: int) -> None:
    """Jump to `targets[index - first]` by bisection."""
    if len(set(targets)) == 1:
        code.jump(targets[0])
        return
    half = len(targets) // 2
    with code.when((index < first + half).value):
        _search(code, index, targets[:half], first)
    _search(code, index, targets[half:], first + half)


def _branch_if(code: Emitter, condition: Term, target: Block) -> None:
    code.branch(condition.value, target, following := code.new_block())
    code.block = following


def _label(code: Emitter, name: str) -> Block:
    block = code.names[name]
    if not isinstance(block, Block):
        raise TranslationError(f"'{excerpt(name)}' is not a label")
    return block


@rule("ret [uni]")
def return_(code: Emitter, form: Form | None = None) -> None:
    if code.source.is_kernel:
        code.op(Op.EXIT)
    else:
        results = code.source.signature.results
        code.op(Op.RETURN, *gather(code, [result.name for result in results], results))


@rule("exit")
def exit_(code: Emitter, form: Form) -> None:
    code.op(Op.EXIT)


@rule("trap|brkpt")
def trap(code: Emitter, form: Form) -> None:
    code.op(Op.TRAP, attr=Fault.TRAP)


@rule("nanosleep u32")
def sleep(code: Emitter, form: Form, nanoseconds: str) -> None:
    code.op(Op.SLEEP)


@rule("pmevent [mask]")
@rule("griddepcontrol launch_dependents|wait")
@rule("setmaxnreg inc|dec sync aligned u32")
def nothing(code: Emitter, form: Form, *operands: str) -> None:
    """No profiler counts events, kernels do not overlap, and warps do not share registers."""


@rule("call [uni]")
def call(code: Emitter, form: Form, first: str, *others: str) -> None:
    operands = [first, *others]
    results = split_operands(operands.pop(0)[1:-1]) if first.startswith("(") and others else []
    target = operands.pop(0)
    listed = bool(operands) and operands[0].startswith("(")
    arguments = split_operands(operands.pop(0)[1:-1]) if listed else []
    callee = code.names[target]
    signature = _signature(code, operands[0] if operands else target)
    words = gather(code, arguments, signature.parameters)
    if isinstance(callee, PtxFunction):
        code.program.direct_calls.setdefault(code.source, []).append(callee)
        returned = _call_function(code, code.program, callee, words)
    else:
        returned = _call_pointer(code, code.read(target, U64), signature, words)
    scatter(code, results, signature.results, returned)


def _signature(code: Emitter, name: str) -> Signature:
    """Of a function, a prototype, or the functions in a list or a table."""
    meaning = code.names[name]
    if table := code.program.module.variables.get(name):
        meaning = split_operands("".join(table.initializer.strip("{}").split()))
    if isinstance(meaning, list) and meaning:
        meaning = code.names[meaning[0]]
    if isinstance(meaning, PtxFunction) and not meaning.is_kernel:
        return meaning.signature
    if isinstance(meaning, Signature):
        return meaning
    raise TranslationError(f"'{excerpt(name)}' is not a device function or a prototype")


def _call_function(
    code: Code, program: Program, callee: PtxFunction, words: list[Term]
) -> list[Term]:
    if stand_in := RUNTIME_FUNCTIONS.get(callee.name):
        types, build = stand_in
        if call_types(callee.signature) != types:
            raise TranslationError(f"{callee.name} is not declared as in the device runtime")
        return build(code, *words)
    if callee.body:
        return code.invoke(program.function(callee), words)
    service = SERVICES.get(callee.name)
    if service is None:
        raise _undefined(callee.name)
    answer = code.op(Op.SERVICE, *(word.resize(I64) for word in words), attr=service)
    if service is Service.ASSERT_FAIL:
        code.op(Op.TRAP, attr=Fault.ASSERT)
        code.block = code.new_block()
    return [answer.resize(type) for type in call_types(callee.signature)[1]]


def _call_pointer(
    code: Emitter, pointer: Term, signature: Signature, words: list[Term]
) -> list[Term]:
    """One function for each signature compares the pointer with all that it may hold."""
    program, types = code.program, call_types(signature)

    def dispatch(parameters: list[Term]) -> list[Term]:
        held, *arguments = parameters
        inner = held.code
        results, after = [Cell(inner.constant(0, type)) for type in types[1]], inner.new_block()
        for callee in program.module.address_taken:
            if (callee.body or callee.name in SERVICES) and call_types(callee.signature) == types:
                with inner.when(held.eq(function_address(callee.name)).value):
                    returned = _call_function(inner, program, callee, arguments)
                    for cell, word in zip(results, returned, strict=True):
                        cell.set(word)
                    inner.jump(after)
        inner.op(Op.TRAP, attr=Fault.BAD_CALL)
        inner.block = after
        return [cell.get() for cell in results]

    name = ".".join(map(str, ["call", *types[0], "giving", *types[1]]))
    return code.helper(name, [pointer, *(word.bits() for word in words)], dispatch)


def _undefined(name: str) -> TranslationError:
    if name.startswith("cudaGraph"):
        return TranslationError(
            f"{name} is not supported (a kernel cannot launch or change a graph)",
            help="do that on the host",
        )
    if name.lstrip("_").startswith(("cuda", "cnp")):
        return TranslationError(
            f"{name} is not supported (it needs dynamic parallelism)",
            help="launch the inner kernel from the host",
        )
    return TranslationError(f"{name} is not defined in this module", help=LINK_HELP)
