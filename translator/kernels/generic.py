"""`FORMS` and `Real`, which stand for something else in each translation of a kernel."""

from collections.abc import Callable
from types import FunctionType, GenericAlias
from typing import Annotated, Any, cast, get_args, get_origin

from runtime.library_records import Element, Forms
from runtime.native import Native, f32, f64, i32, load, store

FORMS = Forms()
Real = Annotated[float, "that of `FORMS.compute`"]
"""What the kernel computes with. A complex number is a pair of these."""

load_number = cast(Callable[[Any, int], float], load)
store_number = cast(Callable[[Any, int, float], None], store)

_REALS: dict[int, object] = {Element.F32: f32, Element.C32: f32, Element.I32: i32}


def specialise(kernel: Native, forms: Forms) -> Native:
    """A copy of it, and of all that it can call in this package, that sees these forms.

    Functions are found among a module's globals, so they must be imported by name.
    """
    real = _REALS.get(forms.compute, f64)
    namespaces: dict[str, dict[str, object]] = {}
    copies: dict[Native, Native] = {}

    def namespace_of(source: FunctionType) -> dict[str, object]:
        if source.__module__ not in namespaces:
            namespace = namespaces[source.__module__] = {}
            namespace.update({name: copy(value) for name, value in source.__globals__.items()})
            namespace.update(FORMS=forms, Real=real)
        return namespaces[source.__module__]

    def copy(value: Any) -> Any:
        if not isinstance(value, Native) or not value.symbol.startswith(__package__):
            return value
        if value not in copies:
            source = value.source
            copies[value] = twin = Native(source, inlined=True)
            twin.source = FunctionType(source.__code__, namespace_of(source))
            twin.source.__annotations__ = {
                name: _with_real(kind, real) for name, kind in source.__annotations__.items()
            }
        return copies[value]

    return cast(Native, copy(kernel))


def _with_real(annotation: Any, real: object) -> object:
    if get_origin(annotation) is tuple:
        return GenericAlias(tuple, tuple(_with_real(each, real) for each in get_args(annotation)))
    return real if annotation == Real else annotation
