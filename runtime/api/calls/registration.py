"""What nvcc's generated code calls as a program starts and ends."""

from __future__ import annotations

from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.parameters import Out, Pointer
from runtime.core.libraries import Kernel
from runtime.core.registration import Fatbin
from runtime.native import i32
from runtime.status import Status, require


@api
def __cudaRegisterFatBinary(wrapper: Pointer) -> Pointer:
    return Fatbin(wrapper).handle


@api
@also("__cudaRegisterHostVar", "__cudaRegisterUnifiedTable")
def __cudaRegisterFatBinaryEnd(fatbin: Fatbin) -> None:
    """These change nothing until a kernel or a call uses what they announce, and that says so."""


@api
def __cudaUnregisterFatBinary(handle: Pointer) -> None:
    """It comes twice where `zluda attach` has run the constructors a second time."""
    if fatbin := Fatbin.find(handle):
        fatbin.destroy()


@api
def __cudaRegisterFunction(fatbin: Fatbin, stub: Pointer, _: Pointer, name: str) -> None:
    fatbin.add_kernel(stub, name)


@api
@also("__cudaRegisterSurface")
def __cudaRegisterVar(fatbin: Fatbin, shadow: Pointer, _: Pointer, name: str) -> None:
    fatbin.add_variable(shadow, name)


@api
def __cudaRegisterManagedVar(fatbin: Fatbin, pointer: Pointer, _: Pointer, name: str) -> None:
    fatbin.add_managed_variable(pointer, name)


@api
def __cudaInitModule(caller: Caller, fatbin: Fatbin) -> i32:
    """Comes before the host's first use of a `__managed__` variable."""
    fatbin.fill_managed_pointers(caller.context())
    return True


@api
@also("__cudaGetKernel")
def cudaGetKernel(stub: Pointer) -> Out[Pointer]:
    require(Kernel.find(stub), Status.INVALID_FUNCTION)
    return stub
