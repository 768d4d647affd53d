"""The IR as text, for people."""

from translator.ir.attributes import Access, FloatMode, Symbol
from translator.ir.nodes import Constant, Function, Instruction, Value, Variable
from translator.ir.opcodes import Op
from translator.ir.types import VOID


def print_function(function: Function) -> str:
    labels = {block: f"block{index}" for index, block in enumerate(function.blocks)}
    numbers: dict[object, int] = {}

    def name(value: Value | Variable) -> str:
        if isinstance(value, Constant):
            return repr(value)
        sigil = "$" if isinstance(value, Variable) else "%"
        return f"{sigil}{numbers.setdefault(value, len(numbers))}"

    def detail(attribute: object) -> str:
        match attribute:
            case Variable():
                return name(attribute)
            case Function() | Symbol():
                return attribute.name
            case Access() | FloatMode():
                defaults = attribute._field_defaults
                fields = attribute._asdict().items()
                return " ".join(f"{k}={v}" for k, v in fields if v != defaults.get(k))
        return str(getattr(attribute, "name", attribute)).lower()

    def line(instruction: Instruction) -> str:
        silent = instruction.type is VOID and instruction.op not in (Op.CALL, Op.LOAD_VECTOR)
        result = "" if silent else f"{name(instruction)}: {instruction.type} = "
        attribute = "" if instruction.attr is None else f"[{detail(instruction.attr)}]"
        operands = [*map(name, instruction.args), *map(labels.__getitem__, instruction.blocks)]
        return f"  {result}{instruction.op.name.lower()}{attribute} {', '.join(operands)}".rstrip()

    parameters = ", ".join(f"{name(each)}: {each.type}" for each in function.parameters)
    lines = [f"function {function.name}({parameters}) -> {list(function.results)}"]
    for block, label in labels.items():
        lines += [f"{label}:", *map(line, block.instructions)]
    return "\n".join(lines) + "\n"
