"""A SPIR-V module as assembly text. Types and constants are declared as they are first named."""

from itertools import count

from translator.ir import I1, I32, VOID, Type
from translator.targets.writer import Operand, constant

_FOR_TYPES = {"i8": "Int8", "i16": "Int16", "i64": "Int64", "half": "Float16", "f64": "Float64"}


class Module:
    def __init__(self) -> None:
        self.capabilities = dict.fromkeys(("Addresses", "Kernel"))
        self.extensions: dict[str, None] = {}
        self.inputs: list[str] = []
        """The built-in variables in use."""
        self.decorations: list[str] = []
        self.definitions: list[str] = []
        self.numbers = count()
        self._declarations: dict[str, str] = {}

    def require(self, capability: str, extension: str = "") -> None:
        self.capabilities[capability] = None
        if extension:
            self.extensions[extension] = None

    def lines(self, entry: str, modes: list[str]) -> list[str]:
        return [
            *(f"OpCapability {name}" for name in self.capabilities),
            *(f'OpExtension "{name}"' for name in self.extensions),
            '%opencl = OpExtInstImport "OpenCL.std"',
            "OpMemoryModel Physical64 OpenCL",
            " ".join([f'OpEntryPoint Kernel %{entry} "{entry}"', *self.inputs]),
            *(f"OpExecutionMode %{entry} {mode}" for mode in modes),
            *self.decorations,
            *(f"{name} = {text}" for name, text in self._declarations.items()),
            *self.definitions,
        ]

    def type(self, type: Type, lanes: int = 1) -> str:
        if lanes > 1:
            if lanes > 4:
                self.require("Vector16")
            return self._declare(f"{type}x{lanes}", f"OpTypeVector {self.type(type)} {lanes}")
        if f"%{type}" not in self._declarations:
            if type.name in _FOR_TYPES:
                self.require(_FOR_TYPES[type.name])
            number = f"OpTypeFloat {type.bits}" if type.is_float else f"OpTypeInt {type.bits} 0"
            self._declare(type.name, {VOID: "OpTypeVoid", I1: "OpTypeBool"}.get(type, number))
        return f"%{type}"

    def pointer(self, storage: str, target: Type, lanes: int = 1) -> Type:
        pointee = self.type(target, lanes)
        return self._compound(f"{storage}_{pointee[1:]}", f"OpTypePointer {storage} {pointee}")

    def array(self, element: Type, length: int) -> Type:
        text = f"OpTypeArray {self.type(element)} {self.name(constant(I32, length))}"
        return self._compound(f"array_{length}_{element}", text)

    def structure(self, *members: Type) -> Type:
        return self._listing("Struct", members)

    def signature(self, result: Type, *parameters: Type) -> Type:
        return self._listing("Function", (result, *parameters))

    def name(self, operand: Operand) -> str:
        type, _, name, bits = operand
        if bits is None:
            return name
        if type is I1:
            return self._declare(str(bool(bits)), f"OpConstant{bool(bits)} {self.type(I1)}")
        words = (f"!{bits >> shift & I32.mask:#x}" for shift in range(0, type.bits, I32.bits))
        label = f"{type}_{bits:#x}" if type.is_float else f"{type}_{bits}"
        return self._declare(label, f"OpConstant {self.type(type)} {' '.join(words)}")

    def input(self, built_in: str, type: Type, lanes: int) -> Operand:
        pointer = self.pointer("Input", type, lanes)
        name = self._declare(built_in, f"OpVariable %{pointer} Input")
        if name not in self.inputs:
            self.inputs.append(name)
            self.decorations.append(f"OpDecorate {name} BuiltIn {built_in}")
        return Operand(pointer, 1, name)

    def _listing(self, kind: str, types: tuple[Type, ...]) -> Type:
        text = " ".join([f"OpType{kind}", *map(self.type, types)])
        return self._compound("_".join([kind.lower(), *map(str, types)]), text)

    def _compound(self, name: str, text: str) -> Type:
        self._declare(name, text)
        return Type(name, 0)

    def _declare(self, name: str, text: str) -> str:
        self._declarations.setdefault(f"%{name}", text)
        return f"%{name}"
