"""SPIR-V's assembly text to its binary form, for the words of it that we write."""

import struct
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

VERSION = 1, 3
_MAGIC = 0x07230203
_WITHOUT_TYPE = ("OpType", "OpLabel", "OpExtInstImport")


def _numbered(text: str, prefix: str = "") -> dict[str, int]:
    """Each number in the text starts a run of names."""
    found, number = {}, 0
    for word in text.split():
        if word.isdigit():
            number = int(word)
        else:
            found[prefix + word], number = number, number + 1
    return found


_OPCODES = _numbered(
    """
    10 Extension ExtInstImport ExtInst  14 MemoryModel EntryPoint ExecutionMode Capability
    19 TypeVoid TypeBool TypeInt TypeFloat TypeVector  28 TypeArray  30 TypeStruct
    32 TypePointer TypeFunction  41 ConstantTrue ConstantFalse Constant
    54 Function FunctionParameter FunctionEnd FunctionCall  59 Variable  61 Load Store
    67 PtrAccessChain  71 Decorate  80 CompositeConstruct CompositeExtract
    109 ConvertFToU ConvertFToS ConvertSToF ConvertUToF UConvert SConvert FConvert
    120 ConvertUToPtr  124 Bitcast  127 FNegate IAdd FAdd ISub FSub IMul FMul
    134 UDiv SDiv FDiv UMod SRem
    162 Ordered Unordered LogicalEqual LogicalNotEqual LogicalOr LogicalAnd
    169 Select IEqual INotEqual
    176 ULessThan SLessThan ULessThanEqual SLessThanEqual FOrdEqual FUnordEqual FOrdNotEqual
    FUnordNotEqual FOrdLessThan FUnordLessThan FOrdGreaterThan FUnordGreaterThan FOrdLessThanEqual
    FUnordLessThanEqual FOrdGreaterThanEqual FUnordGreaterThanEqual
    194 ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseXor BitwiseAnd
    204 BitReverse  224 ControlBarrier MemoryBarrier
    227 AtomicLoad AtomicStore AtomicExchange AtomicCompareExchange  234 AtomicIAdd
    236 AtomicSMin AtomicUMin AtomicSMax AtomicUMax AtomicAnd AtomicOr AtomicXor
    248 Label Branch BranchConditional  253 Return ReturnValue
    339 GroupNonUniformBallot  345 GroupNonUniformShuffle  5056 ReadClockKHR  6035 AtomicFAddEXT
    """,
    prefix="Op",
)
_CAPABILITIES = """
    4 Addresses  6 Kernel Vector16  9 Float16 Float64 Int64 Int64Atomics  22 Int16  39 Int8
    58 SubgroupDispatch  61 GroupNonUniform  64 GroupNonUniformBallot GroupNonUniformShuffle
    5055 ShaderClockKHR  6025 BitInstructions  6033 AtomicFloat32AddEXT AtomicFloat64AddEXT
"""
_MODES = "0 None  2 Physical64  2 OpenCL  31 ContractionOff  35 SubgroupSize"
_STORAGE = "1 Input  4 Workgroup CrossWorkgroup  7 Function  2 Aligned Volatile|Aligned"
_DECORATIONS = """
    11 BuiltIn  38 FuncParamAttr  44 Alignment  2 ByVal
    26 WorkgroupId LocalInvocationId  41 SubgroupLocalInvocationId
"""
_OPENCL_FUNCTIONS = """
    12 ceil copysign  23 fabs  25 floor fma fmax fmin  53 rint  61 sqrt  66 trunc
    151 clz  156 s_max u_max s_min u_min s_mul_hi  166 popcount  203 u_mul_hi
"""
_OPERANDS = _numbered(" ".join((_CAPABILITIES, _MODES, _STORAGE, _DECORATIONS, _OPENCL_FUNCTIONS)))


def assemble(lines: Iterable[str]) -> bytes:
    """Strings may hold no spaces, and a number is one word: `!N` marks one of a longer literal."""
    ids: dict[str, int] = defaultdict(count(1).__next__)
    words = []
    for line in lines:
        opcode, *operands = line.split()
        if opcode[0] == "%":
            result, (_, opcode, *operands) = opcode, operands
            operands.insert(0 if opcode.startswith(_WITHOUT_TYPE) else 1, result)
        encoded = []
        for operand in operands:
            if operand[0] == "%":
                encoded.append(ids[operand])
            elif operand[0] == '"':
                text = operand.strip('"').encode()
                encoded += memoryview(text + bytes(4 - len(text) % 4)).cast("I")
            else:
                encoded.append(_OPERANDS[operand] if operand[0].isalpha() else _number(operand))
        words += [len(encoded) + 1 << 16 | _OPCODES[opcode], *encoded]
    header = [_MAGIC, VERSION[0] << 16 | VERSION[1] << 8, 0, len(ids) + 1, 0]
    return struct.pack(f"<{len(header) + len(words)}I", *header, *words)


def _number(literal: str) -> int:
    return int(literal.removeprefix("!"), 0)
