"""Every operation of the IR, declared once.

A signature reads `operands -> result`. `I` is one integer type throughout, `F` one float type and
`T` any one type; `int`, `float` and `any` are free, and as a result they are named by whoever
builds the instruction. `...` stands for any further operands.

Every operation is total: no operand makes it undefined, and only memory operations can fault.
"""

from enum import Enum, IntEnum


class Effect(IntEnum):
    PURE = 0
    """The result depends on the operands and the thread alone."""
    READS = 1
    """Removable when unused, but its result depends on when it runs."""
    ACTS = 2
    ENDS_BLOCK = 3


class Op(Enum):
    __hash__ = object.__hash__  # Enum's own is written in Python, and opcodes key every table.

    def __new__(cls, *_: object) -> "Op":
        member = object.__new__(cls)
        member._value_ = len(cls.__members__)
        return member

    def __init__(self, signature: str, effect: Effect = Effect.PURE) -> None:
        operands, _, result = signature.partition("->")
        self.operands = tuple(operands.split())
        self.result = result.strip() or "void"
        self.effect = effect

    # Integers wrap. Division and remainder by zero give all ones; MIN / -1 is MIN, remainder 0.
    ADD = "I I -> I"
    SUB = "I I -> I"
    MUL = "I I -> I"
    SMUL_HIGH = "I I -> I"
    UMUL_HIGH = "I I -> I"
    SDIV = "I I -> I"
    UDIV = "I I -> I"
    SREM = "I I -> I"
    UREM = "I I -> I"
    SMIN = "I I -> I"
    SMAX = "I I -> I"
    UMIN = "I I -> I"
    UMAX = "I I -> I"
    AND = "I I -> I"
    OR = "I I -> I"
    XOR = "I I -> I"
    # An unsigned amount of the width or more shifts every bit out.
    SHL = "I I -> I"
    LSHR = "I I -> I"
    ASHR = "I I -> I"
    # (high, low, amount modulo the width): the high or the low half of the shifted pair.
    FUNNEL_LEFT = "I I I -> I"
    FUNNEL_RIGHT = "I I I -> I"
    POPCOUNT = "I -> I"
    LEADING_ZEROS = "I -> I"
    BIT_REVERSE = "I -> I"
    EQ = "I I -> i1"
    NE = "I I -> i1"
    SLT = "I I -> i1"
    SLE = "I I -> i1"
    ULT = "I I -> i1"
    ULE = "I I -> i1"
    SELECT = "i1 T T -> T"

    # Correctly rounded. The attribute is a `FloatMode` or None.
    FADD = "F F -> F"
    FSUB = "F F -> F"
    FMUL = "F F -> F"
    FDIV = "F F -> F"
    FMA = "F F F -> F"
    SQRT = "F -> F"
    # Exact. FMIN and FMAX prefer a number to a NaN, and put -0 below +0.
    FNEG = "F -> F"
    FABS = "F -> F"
    COPYSIGN = "F F -> F"  # (magnitude, sign)
    FMIN = "F F -> F"
    FMAX = "F F -> F"
    FLOOR = "F -> F"
    CEIL = "F -> F"
    ROUND_TO_ZERO = "F -> F"
    ROUND_TO_EVEN = "F -> F"
    FCMP = "F F -> i1"  # The attribute is LLVM's predicate: "oeq", "ult", "uno"...
    # Within the bounds of PTX's `.approx` forms. The attribute is a `FloatMode` or None.
    EXP2 = "f32 -> f32"
    LOG2 = "f32 -> f32"
    SIN = "f32 -> f32"
    COS = "f32 -> f32"
    TANH = "f32 -> f32"
    RECIPROCAL = "f32 -> f32"
    RECIPROCAL_SQRT = "f32 -> f32"

    ZEXT = "int -> int"
    SEXT = "int -> int"
    TRUNC = "int -> int"
    BITCAST = "any -> any"
    FEXT = "f32 -> f64"
    HALF_TO_FLOAT = "i16 -> f32"
    # Toward zero, saturating; NaN gives 0.
    FLOAT_TO_SIGNED = "float -> int"
    FLOAT_TO_UNSIGNED = "float -> int"
    # The attribute is a `FloatMode` or None.
    FTRUNC = "f64 -> f32"
    FLOAT_TO_HALF = "f32 -> i16"
    SIGNED_TO_FLOAT = "int -> float"
    UNSIGNED_TO_FLOAT = "int -> float"

    # The attribute is an `Access`, and the first operand the address.
    LOAD = "int -> any", Effect.READS
    LOAD_VECTOR = "int ->", Effect.READS  # Read through EXTRACT.
    STORE = "int T ... ->", Effect.ACTS
    ATOMIC = "int T -> T", Effect.ACTS
    COMPARE_EXCHANGE = "int I I -> I", Effect.ACTS  # (address, expected, new) -> old
    FENCE = "->", Effect.ACTS
    ADDRESS = "-> int"  # Of a `Symbol`, in its own space; in host code always generic.
    # The attribute is the shared, local or parameter `Space`.
    TO_GENERIC = "i32 -> i64"
    FROM_GENERIC = "i64 -> i32"
    IN_SPACE = "i64 -> i1"

    SPECIAL = "-> int"  # The attribute is a `Special`.
    CLOCK = "-> i64", Effect.READS  # Nanoseconds, which also serve as cycles.
    SLEEP = "->", Effect.ACTS  # A hint that the thread is waiting for another.
    GIVE_WAY = "->", Effect.ACTS  # Lets the block's other warps catch up. Only the CPU has it.

    # The last operand names the lanes that take part; each waits for those that have not exited.
    SHUFFLE = "i32 i32 i32 -> i32", Effect.ACTS  # (value, source lane modulo 32, members)
    BALLOT = "i1 i32 -> i32", Effect.ACTS  # Lanes that are no members, or have exited, give 0.
    WARP_SYNC = "i32 ->", Effect.ACTS
    # These two see only the lanes that happen to be running together.
    ACTIVE_MASK = "-> i32", Effect.READS
    FIRST_ACTIVE = "T -> T", Effect.READS
    # Every thread of the block that has not exited. The second counts those that pass true.
    BARRIER = "->", Effect.ACTS
    BARRIER_COUNT = "i1 -> i32", Effect.ACTS

    # Asks the runtime, once a thread. The attribute is a `kernel_record.Service`; operands are i64.
    SERVICE = "... -> i64", Effect.ACTS

    PARAMETER = "-> any"  # Stands in `Function.parameters`, not in a block.
    CALL = "... ->", Effect.ACTS  # The attribute is a `Function`. Read through EXTRACT.
    EXTRACT = "any -> any"  # The attribute is the index of the operand's result.
    # Front ends use `Variable`s; `promote_variables` turns them into phis. One never set reads 0.
    GET = "-> any", Effect.READS
    SET = "any ->", Effect.ACTS
    PHI = "... -> any"  # Operand i comes from `blocks[i]`.

    WAVE_ANY = "i1 -> i1", Effect.ACTS  # GPUs only: over all lanes that the hardware runs as one.
    # CPU only: (a, b, c) -> c and the products of the bytes. The attribute is their two signs.
    DOT_BYTES = "i32 i32 i32 -> i32"
    # One of the target's own instructions, which the attribute names. Read through EXTRACT.
    NATIVE = "... ->", Effect.ACTS

    # Host code only.
    CALL_ADDRESS = "i64 ... -> i64", Effect.ACTS
    ASSEMBLY = "... -> any", Effect.ACTS  # The attribute is (text, constraints).

    JUMP = "->", Effect.ENDS_BLOCK
    BRANCH = "i1 ->", Effect.ENDS_BLOCK  # To `blocks[0]` if true, else to `blocks[1]`.
    RETURN = "... ->", Effect.ENDS_BLOCK
    EXIT = "->", Effect.ENDS_BLOCK  # Ends the thread, from any depth of calls.
    TRAP = "->", Effect.ENDS_BLOCK  # Ends the launch. The attribute is a `kernel_record.Fault`.
