"""CUDA 11's texture and surface references, which the host knows as structures of its own."""

from __future__ import annotations

from runtime.api.declare import api
from runtime.api.image_structures import HostReference, runtime_format
from runtime.api.parameters import Current, OptionalRef, Out, Pointer
from runtime.api.structures import ChannelFormat
from runtime.core import registration
from runtime.core.arrays import CudaArray, MipmappedArray
from runtime.core.contexts import Context
from runtime.core.references import Reference
from runtime.core.registration import Fatbin
from runtime.core.textures import Resource, Sampling, Source
from runtime.native import i32, u64
from runtime.status import CudaError, Status, require


class _Texture:
    """What a `texture<>` was declared as, and is bound to in each context."""

    def __init__(self, host: int, as_float: bool) -> None:
        self._host = host
        self._as_float = as_float
        self.bindings: dict[int, tuple[Resource, int]] = {}
        """By the context's identity, with the offset of the address that was given."""

    def __call__(self, context: Context) -> None:
        resource, _ = self.bindings.get(context.identity, (None, 0))
        # Programs free an array without unbinding it, and go on to launch other kernels.
        if resource and resource.exists():
            as_float = self._as_float and resource.format.has_fractions
            sampling = HostReference.at(self._host).read(as_float)
            _bind(context, self._host, resource, sampling)


@api
def __cudaRegisterTexture(
    fatbin: Fatbin, host: Pointer, _: Pointer, name: str, dimensions: i32, as_float: i32
) -> None:
    fatbin.add_variable(host, name)
    fatbin.rebinders[host] = _Texture(host, bool(as_float))


@api
def cudaBindTexture(
    context: Current,
    offset: OptionalRef[u64],
    host: Pointer,
    start: Pointer,
    channels: ChannelFormat,
    size: u64,
) -> None:
    resource = Resource.around(start, runtime_format(channels), size)
    require(offset or start == resource.subject)
    _attach(context, host, resource, start - resource.subject)
    offset.set(start - resource.subject)


@api
def cudaBindTexture2D(
    context: Current,
    offset: OptionalRef[u64],
    host: Pointer,
    start: Pointer,
    channels: ChannelFormat,
    width: u64,
    height: u64,
    pitch: u64,
) -> None:
    sizes = width, height, pitch
    _attach(context, host, Resource(Source.PITCHED, start, runtime_format(channels), sizes))
    offset.set(0)


@api
def cudaBindTextureToArray(context: Current, host: Pointer, array: CudaArray) -> None:
    _attach(context, host, Resource.of_array(array))


@api
def cudaBindTextureToMipmappedArray(context: Current, host: Pointer, array: MipmappedArray) -> None:
    _attach(context, host, Resource.of_array(array))


@api
def cudaUnbindTexture(context: Current, host: Pointer) -> None:
    _texture(host).bindings.pop(context.identity, None)


@api
def cudaGetTextureAlignmentOffset(context: Current, host: Pointer) -> Out[u64]:
    bindings = _texture(host).bindings
    require(context.identity in bindings, Status.INVALID_TEXTURE_BINDING)
    return bindings[context.identity][1]


@api
def cudaGetTextureReference(symbol: Pointer) -> Out[Pointer]:
    _texture(symbol)
    return symbol


@api
def cudaBindSurfaceToArray(context: Current, host: Pointer, array: CudaArray) -> None:
    _bind(context, cudaGetSurfaceReference(host), Resource.of_array(array), Sampling())


@api
def cudaGetSurfaceReference(symbol: Pointer) -> Out[Pointer]:
    registration.owner(symbol, Status.INVALID_SURFACE)
    return symbol


def _texture(host: int) -> _Texture:
    found = registration.owner(host, Status.INVALID_TEXTURE)[0].rebinders.get(host)
    if not isinstance(found, _Texture):
        raise CudaError(Status.INVALID_TEXTURE)
    return found


def _attach(context: Context, host: int, resource: Resource, offset: int = 0) -> None:
    resource.levels()  # It is checked now, and bound at the next launch.
    _texture(host).bindings[context.identity] = resource, offset


def _bind(context: Context, host: int, resource: Resource, sampling: Sampling) -> None:
    fatbin, name = registration.owner(host, Status.INVALID_SYMBOL)
    module = fatbin.module(context)
    if name in module.variables:  # The compiler leaves out one that no kernel uses.
        (module.references.get(name) or Reference(module, name)).bind(resource, sampling)
