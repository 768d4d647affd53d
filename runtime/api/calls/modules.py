"""Loading device code at run time, as a module of one context or as a library for all."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.parameters import Current, OptionalRef, Out, Pointer, Ref, write_text
from runtime.core.contexts import Context
from runtime.core.devices import System
from runtime.core.functions import Function
from runtime.core.libraries import Kernel, Library
from runtime.core.memory import Allocation
from runtime.core.modules import Module
from runtime.native import i32, u32, u64
from runtime.status import CudaError, Status, require
from runtime.translation import Image, TranslationFailure

_IN_MEMORY = "a module that the program loaded from memory"
_LAZY_LOADING = 2
_INFO_LOG, _INFO_LOG_SIZE, _ERROR_LOG, _ERROR_LOG_SIZE = range(3, 7)


@api
@also("cuModuleLoadFatBinary")
def cuModuleLoadData(context: Current, image: Pointer) -> Out[Module]:
    return _load(context, image_at(image))


@api
def cuModuleLoadDataEx(
    context: Current,
    image: Pointer,
    count: u32,
    options: OptionalRef[i32],
    values: OptionalRef[Pointer],
) -> Out[Module]:
    with logs(count, options, values):
        return _load(context, image_at(image))


@api
def cuModuleLoad(context: Current, path: str) -> Out[Module]:
    return _load(context, image_in(path))


@api
def cuModuleUnload(module: Module) -> None:
    module.context.synchronize()
    module.destroy()


@api
def cuModuleGetLoadingMode(_: System) -> Out[i32]:
    return _LAZY_LOADING


@api
def cuModuleGetFunction(module: Module, name: str) -> Out[Function]:
    return module.function(name)


@api
def cuModuleGetFunctionCount(module: Module) -> Out[u32]:
    return len(module.code.kernels)


@api
def cuModuleEnumerateFunctions(functions: Ref[Function], count: u32, module: Module) -> None:
    functions.set_all([module.function(name) for name in list(module.code.kernels)[:count]])


@api
def cuModuleGetGlobal_v2(
    start: OptionalRef[Pointer], size: OptionalRef[u64], module: Module, name: str
) -> None:
    _give(module.variable(name), start, size)


@api
@also("cudaLibraryLoadData")
def cuLibraryLoadData(
    system: System,
    code: Pointer,
    options: OptionalRef[i32],
    values: OptionalRef[Pointer],
    count: u32,
) -> Out[Library]:
    with logs(count, options, values):
        return _library(image_at(code))


@api
@also("cudaLibraryLoadFromFile")
def cuLibraryLoadFromFile(
    system: System, path: str, options: OptionalRef[i32], values: OptionalRef[Pointer], count: u32
) -> Out[Library]:
    with logs(count, options, values):
        return _library(image_in(path))


@api
@also("cudaLibraryUnload")
def cuLibraryUnload(_: System, library: Library) -> None:
    library.destroy()


@api
@also("cudaLibraryGetKernel")
def cuLibraryGetKernel(system: System, library: Library, name: str) -> Out[Kernel]:
    return library.kernel(name, system.capability)


@api
@also("cudaLibraryGetKernelCount")
def cuLibraryGetKernelCount(system: System, library: Library) -> Out[u32]:
    return len(library.code(system.capability).kernels)


@api
@also("cudaLibraryEnumerateKernels")
def cuLibraryEnumerateKernels(
    system: System, kernels: Ref[Kernel], count: u32, library: Library
) -> None:
    names = list(library.code(system.capability).kernels)[:count]
    kernels.set_all([library.kernel(name, system.capability) for name in names])


@api
def cuLibraryGetModule(context: Current, library: Library) -> Out[Module]:
    return library.module(context)


@api
@also("cuLibraryGetManaged", "cudaLibraryGetGlobal", "cudaLibraryGetManaged")
def cuLibraryGetGlobal(
    context: Current,
    start: OptionalRef[Pointer],
    size: OptionalRef[u64],
    library: Library,
    name: str,
) -> None:
    _give(library.module(context).variable(name), start, size)


@api
def cuKernelGetLibrary(kernel: Kernel) -> Out[Library]:
    return kernel.library


@api
def cuKernelGetFunction(context: Current, kernel: Kernel) -> Out[Function]:
    return kernel.function(context)


@api
def cudaGetFuncBySymbol(caller: Caller, stub: Pointer) -> Out[Function]:
    require(Kernel.find(stub), Status.INVALID_FUNCTION)
    return caller.function(stub)


def image_at(address: int) -> Image:
    require(address)
    return Image.at(address, _IN_MEMORY, copy=True)


def image_in(path: str) -> Image:
    return Image.of(read_file(path), path)


def read_file(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        raise CudaError(Status.FILE_NOT_FOUND) from None


def _load(context: Context, image: Image) -> Module:
    return Module(context, Module.translator.load(image, context.device.capability))


def _library(image: Image) -> Library:
    return Library(lambda: image)


def _give(variable: Allocation, start: Ref[Pointer], size: Ref[u64]) -> None:
    start.set(variable.start)
    size.set(variable.size)


@contextmanager
def logs(count: int, options: Ref[i32], values: Ref[Pointer]) -> Iterator[None]:
    """Fill in the options that are outputs. The others tune NVIDIA's compiler."""
    require(not count or (options and values))
    given = dict(zip(options.get_all(count), values.get_all(count), strict=True))
    error = ""
    try:
        yield
    except TranslationFailure as failure:
        error = str(failure)
        raise
    finally:
        outputs = (_INFO_LOG, _INFO_LOG_SIZE, ""), (_ERROR_LOG, _ERROR_LOG_SIZE, error)
        for buffer, size, text in outputs:
            if given.get(buffer) and size in given:
                given[size] = write_text(given[buffer], given[size] & 0xFFFFFFFF, text)
        values.set_all([given[option] for option in options.get_all(count)])
