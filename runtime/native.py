"""The vocabulary of the native subset: typed Python that `translator.native` compiles.

A function marked `@native` never runs in the interpreter. Calling it from ordinary Python calls
its compiled form, without the GIL, once `bind` has named the library. `docs/native-subset.md`
describes the language.
"""

import ctypes
from collections.abc import Callable
from types import FunctionType
from typing import Annotated, Any, Generic, NoReturn, Self, TypeVar, cast, get_args

i8 = Annotated[int, ctypes.c_int8]
u8 = Annotated[int, ctypes.c_uint8]
i16 = Annotated[int, ctypes.c_int16]
u16 = Annotated[int, ctypes.c_uint16]
i32 = Annotated[int, ctypes.c_int32]
u32 = Annotated[int, ctypes.c_uint32]
i64 = Annotated[int, ctypes.c_int64]
u64 = Annotated[int, ctypes.c_uint64]
f32 = Annotated[float, ctypes.c_float]
f64 = Annotated[float, ctypes.c_double]

T = TypeVar("T")
R = TypeVar("R", bound="Record")
F = TypeVar("F", bound=Callable[..., Any])

_PLAIN = {int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}


class Record(ctypes.Structure):
    """A C structure that native code and Python both see. Native code passes it by reference."""

    @classmethod
    def at(cls, address: int) -> Self:
        return cls.from_address(address)


class Array(Generic[T]):
    """A field of fixed length, written `Annotated[Array[u32], 16]`. Indexes are not checked."""

    def __getitem__(self, index: int) -> T:
        _native_only()

    def __setitem__(self, index: int, value: T) -> None:
        _native_only()


Word = int | bytes | Record | Array[Any]
"""What can be passed to C in one register."""


def c_type(annotation: Any) -> Any:
    """The ctypes type that an annotation of the subset stands for."""
    if isinstance(annotation, type):
        return _PLAIN.get(annotation, annotation)
    inner, detail = get_args(annotation)
    return c_type(get_args(inner)[0]) * detail if isinstance(detail, int) else detail


def record(cls: type[R]) -> type[R]:
    """Lay a `Record` out from its annotations, as C would."""
    cls._fields_ = [(name, c_type(kind)) for name, kind in cls.__annotations__.items()]
    return cls


class Linked:
    """Something that has an address in a native library."""

    def __init__(self, symbol: str) -> None:
        self.symbol = symbol
        self._address = 0

    def address(self) -> int:
        self._address = self._address or _dlsym(self._library(), self.symbol.encode())
        if not self._address:
            raise LookupError(f"native symbol {self.symbol} is not loaded")
        return self._address

    def _library(self) -> int:
        return _bound.value


class Native(Linked):
    """A function of the subset."""

    def __init__(self, source: FunctionType, inlined: bool) -> None:
        super().__init__(f"{source.__module__}.{source.__name__}")
        self.source = source
        self.inlined = inlined
        self._compiled: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        if self._compiled is None:
            self._compiled = self._foreign_function()
        return self._compiled(*arguments)

    def _foreign_function(self) -> Callable[..., Any]:
        *parameters, result = self.source.__annotations__.values()
        by_reference = isinstance(result, type) and issubclass(result, Record)
        returned = None if result is None else c_type(int if by_reference else result)
        passed = [
            ctypes.POINTER(t) if issubclass(t, Record) else t for t in map(c_type, parameters)
        ]
        function = ctypes.CFUNCTYPE(returned, *passed)(self.address())
        return (lambda *arguments: result.at(function(*arguments))) if by_reference else function


class Extern(Linked):
    """A C function or variable of the process. Arguments are passed as 64-bit integers."""

    def __init__(self, symbol: str, result: object = i64) -> None:
        super().__init__(symbol)
        self.result = result
        self._compiled: Callable[..., int] | None = None

    def __call__(self, *arguments: Word) -> int:
        if self._compiled is None:
            self._compiled = ctypes.CFUNCTYPE(c_type(self.result))(self.address())
        return self._compiled(*map(_as_word, arguments))

    def _library(self) -> int:
        return 0  # RTLD_DEFAULT


class Routine(Extern):
    """A function written in AT&T assembly and exported as `symbol`.

    `{name}` in the text stands for the symbol of the native function, routine or static record
    passed under that name.
    """

    def __init__(self, symbol: str, text: str, **uses: object) -> None:
        super().__init__(symbol)
        self.text = text
        self.uses = uses

    def _library(self) -> int:
        return _bound.value


def native(function: F) -> F:
    """Mark a function of the subset. It is exported as `module.name`, with C's convention."""
    return cast(F, Native(cast(FunctionType, function), inlined=False))


def inline(function: F) -> F:
    """Like `native`, for a function that is always inlined and that Python never calls."""
    return cast(F, Native(cast(FunctionType, function), inlined=True))


def static(kind: type[R], symbol: str) -> R:
    """A zero-filled, exported global of the library. Python reaches it through `live`."""
    return cast(R, Static(kind, symbol))


class Static(Linked):
    """What `static` really returns."""

    def __init__(self, kind: type[Record], symbol: str) -> None:
        super().__init__(symbol)
        self.kind = kind


def live(variable: R) -> R:
    """A `static` record as Python sees it, in the bound library's memory."""
    declared = cast(Static, variable)
    return cast(R, declared.kind.at(declared.address()))


def bind(handle: int) -> None:
    """Name the `dlopen` handle of the library that holds the compiled functions."""
    _bound.value = handle


def address(thing: Any) -> int:
    """Where a record, function or extern is; in native code also a field or an array element."""
    return thing.address() if isinstance(thing, Linked) else ctypes.addressof(thing)


def sizeof(kind: Any) -> int:
    return ctypes.sizeof(c_type(kind))


def offset(kind: type[Record], field: str) -> int:
    return cast(int, getattr(kind, field).offset)


def load(kind: Any, address: int) -> int:
    """Read an integer, as in `load(u32, pointer)`."""
    return cast(int, c_type(kind).from_address(address).value)


def store(kind: Any, address: int, value: int) -> None:
    c_type(kind).from_address(address).value = value


# What follows has a meaning in native code only.


def local(kind: type[R]) -> R:
    """A zero-filled record that lives until the function returns."""
    _native_only()


def call(target: int, *arguments: Word) -> int:
    """Call a C function by address. Narrow its result yourself: `i32(call(...))`."""
    _native_only()


def assembly(text: str, constraints: str, *arguments: int | Record) -> int:
    """Inline assembly in LLVM's syntax, with 64-bit operands and at most one output."""
    _native_only()


def atomic_load(place: int) -> int:
    """Read a field or an array element with acquire order, as in `atomic_load(queue.head)`."""
    _native_only()


def atomic_store(place: int, value: int) -> None:
    """Write a field or an array element with release order."""
    _native_only()


def atomic_add(place: int, value: int) -> int:
    """Sequentially consistent, as are the next two and `fence`. Gives the old value."""
    _native_only()


def atomic_exchange(place: int, value: int) -> int:
    _native_only()


def atomic_compare_exchange(place: int, expected: int, value: int) -> int:
    _native_only()


def fence() -> None:
    _native_only()


def _native_only() -> NoReturn:
    raise TypeError("this operation exists only in native code")


def _as_word(argument: Word) -> object:
    if isinstance(argument, int):
        return ctypes.c_int64(argument)
    return argument if isinstance(argument, bytes) else ctypes.byref(cast(Record, argument))


_bound = ctypes.c_int64()
# A foreign call drops the GIL; ctypes' own lookup would take the loader's lock while holding it.
_dlsym: Callable[[int, bytes], int] = ctypes.CFUNCTYPE(
    ctypes.c_int64, ctypes.c_int64, ctypes.c_char_p
)(("dlsym", ctypes.CDLL(None)))
