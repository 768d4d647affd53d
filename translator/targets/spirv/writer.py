"""A SPIR-V function, line by line. As in any `ScalarWriter`, operations go by LLVM's names."""

from collections.abc import Sequence

from translator.ir import I1, I32, VOID, Type
from translator.ir.types import INTEGERS
from translator.targets.spirv.module import Module
from translator.targets.writer import Operand, constant


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in text.split())


_RELATIONS = _pairs(
    "eq:Equal ne:NotEqual lt:LessThan le:LessThanEqual gt:GreaterThan ge:GreaterThanEqual"
)
_ON_BOOLEANS = _pairs(
    "and:LogicalAnd or:LogicalOr xor:LogicalNotEqual eq:LogicalEqual ne:LogicalNotEqual"
)
_ON_INTEGERS = _pairs("""
    add:IAdd sub:ISub mul:IMul sdiv:SDiv udiv:UDiv srem:SRem urem:UMod
    and:BitwiseAnd or:BitwiseOr xor:BitwiseXor
    shl:ShiftLeftLogical lshr:ShiftRightLogical ashr:ShiftRightArithmetic
    eq:IEqual ne:INotEqual slt:SLessThan sle:SLessThanEqual ult:ULessThan ule:ULessThanEqual
""")
_ON_FLOATS = {
    **_pairs("fadd:FAdd fsub:FSub fmul:FMul fdiv:FDiv ord:Ordered uno:Unordered"),
    **{f"o{short}": f"FOrd{name}" for short, name in _RELATIONS.items()},
    **{f"u{short}": f"FUnord{name}" for short, name in _RELATIONS.items()},
}
_CASTS = _pairs("""
    zext:UConvert sext:SConvert trunc:UConvert bitcast:Bitcast fpext:FConvert fptrunc:FConvert
    fptosi:ConvertFToS fptoui:ConvertFToU sitofp:ConvertSToF uitofp:ConvertUToF
""")
_IN_OPENCL = _pairs("smin:s_min smax:s_max umin:u_min umax:u_max ctpop:popcount roundeven:rint")


class Writer:
    def __init__(self, module: Module) -> None:
        self.module = module
        self._slots: list[str] = []
        self._lines: list[str] = []

    def define(self, name: str, results: Sequence[Type], parameters: Sequence[Operand]) -> None:
        module, result = self.module, self._returned(results)
        signature = module.signature(result, *(each.type for each in parameters))
        module.definitions += [
            f"%{name} = OpFunction %{result} None %{signature}",
            *(f"{each.name} = OpFunctionParameter %{each.type}" for each in parameters),
            f"%{self.fresh('entry')} = OpLabel",
            *self._slots,
            *self._lines,
            "OpFunctionEnd",
        ]

    def fresh(self, stem: str) -> str:
        return f"{stem}{next(self.module.numbers)}"

    def act(self, opcode: str, *operands: Operand | str | int) -> None:
        """An instruction without a result. Operands that are no `Operand` are literals."""
        self._lines.append(f"Op{opcode} {self._listed(operands)}".rstrip())

    def value(
        self, opcode: str, type: Type, *operands: Operand | str | int, lanes: int = 1
    ) -> Operand:
        name, result = "%" + self.fresh("v"), self.module.type(type, lanes)
        self._lines.append(f"{name} = Op{opcode} {result} {self._listed(operands)}")
        return Operand(type, lanes, name)

    def _listed(self, operands: Sequence[Operand | str | int]) -> str:
        name = self.module.name
        return " ".join(name(each) if isinstance(each, Operand) else str(each) for each in operands)

    # Control

    def start(self, label: str) -> None:
        self._lines.append(f"%{label} = OpLabel")

    def jump(self, label: str) -> None:
        self.act("Branch", f"%{label}")

    def branch(self, condition: Operand, taken: str, otherwise: str) -> None:
        self.act("BranchConditional", condition, f"%{taken}", f"%{otherwise}")

    def call(self, name: str, results: Sequence[Type], *arguments: Operand) -> list[Operand]:
        answer = self.value("FunctionCall", self._returned(results), f"%{name}", *arguments)
        return [answer] if len(results) == 1 else self.unpack(answer, results)

    def give_back(self, results: Sequence[Operand]) -> None:
        if len(results) > 1:
            whole = self._returned([each.type for each in results])
            results = [self.value("CompositeConstruct", whole, *results)]
        self.act("ReturnValue" if results else "Return", *results)

    def _returned(self, results: Sequence[Type]) -> Type:
        if len(results) > 1:
            return self.module.structure(*results)
        return results[0] if results else VOID

    def unpack(self, whole: Operand, types: Sequence[Type]) -> list[Operand]:
        return [self.value("CompositeExtract", type, whole, i) for i, type in enumerate(types)]

    # Arithmetic. A plain integer stands for a constant like the other operand.

    def binary(self, opcode: str, left: Operand, right: Operand | int) -> Operand:
        return self._operate(opcode, left.type, left, right)

    def compare(self, predicate: str, left: Operand, right: Operand | int) -> Operand:
        return self._operate(predicate, I1, left, right)

    def _operate(self, name: str, result: Type, left: Operand, right: Operand | int) -> Operand:
        on_bits = _ON_BOOLEANS if left.type is I1 else _ON_INTEGERS
        opcode = (_ON_FLOATS if left.type.is_float else on_bits)[name]
        return self.value(
            opcode, result, left, left.like(right) if isinstance(right, int) else right
        )

    def negate(self, real: Operand) -> Operand:
        return self.value("FNegate", real.type, real)

    def select(self, condition: Operand, taken: Operand, otherwise: Operand) -> Operand:
        return self.value("Select", taken.type, condition, taken, otherwise)

    def cast(self, opcode: str, operand: Operand, type: Type) -> Operand:
        if type is operand.type:
            return operand
        if type is I1:
            return self.compare("ne", self.binary("and", operand, 1), 0)
        if operand.type is not I1:
            return self.value(_CASTS[opcode], type, operand)
        width = I32 if type.is_float else type
        one = constant(width, -1 if opcode in ("sext", "sitofp") else 1)
        return self.cast(opcode, self.select(operand, one, one.like(0)), type)

    def resize(self, operand: Operand, type: Type, signed: bool = False) -> Operand:
        return self.cast("sext" if signed else "zext", operand, type)

    def intrinsic(self, name: str, first: Operand, *others: Operand) -> Operand:
        """One of LLVM's, or a function of OpenCL's library."""
        match name:
            case "fshl" | "fshr":
                return self._funnel(name == "fshl", first, *others)
            case "minimumnum" | "maximumnum":
                return self._extreme(name == "minimumnum", first, *others)
            case "bitreverse":
                self.module.require("BitInstructions", "SPV_KHR_bit_instructions")
                return self.value("BitReverse", first.type, first)
            case "ctlz":
                return self.intrinsic("clz", first)
        function = _IN_OPENCL.get(name, name)
        return self.value("ExtInst", first.type, "%opencl", function, first, *others)

    def _funnel(self, left: bool, high: Operand, low: Operand, amount: Operand) -> Operand:
        """The other half moves in two steps, since a shift by the whole width is undefined."""
        kept, way, other, back = (high, "shl", low, "lshr") if left else (low, "lshr", high, "shl")
        within = self.binary("and", amount, high.type.bits - 1)
        rest = self.binary("xor", within, high.type.bits - 1)
        entering = self.binary(back, self.binary(back, other, 1), rest)
        return self.binary("or", self.binary(way, kept, within), entering)

    def _extreme(self, least: bool, a: Operand, b: Operand) -> Operand:
        """OpenCL leaves open which of two zeros is the smaller."""
        result = self.intrinsic("fmin" if least else "fmax", a, b)
        if any((each.bits or 0) & a.type.mask >> 1 for each in (a, b)):
            return result
        words = (self.cast("bitcast", each, INTEGERS[a.type.bits]) for each in (a, b))
        of_zeros = self.cast("bitcast", self.binary("or" if least else "and", *words), a.type)
        return self.select(self.compare("oeq", a, b), of_zeros, result)

    # Memory

    def slot(self, type: Type) -> Operand:
        name, pointer = "%" + self.fresh("slot"), self.module.pointer("Function", type)
        self._slots.append(f"{name} = OpVariable %{pointer} Function")
        return Operand(pointer, 1, name)

    def point_as(self, type: Type, pointer: Operand) -> Operand:
        return pointer if pointer.type.name == type.name else self.value("Bitcast", type, pointer)

    def load(self, pointer: Operand, type: Type) -> Operand:
        return self.value("Load", type, pointer)

    def store(self, pointer: Operand, operand: Operand) -> None:
        self.act("Store", pointer, operand)
