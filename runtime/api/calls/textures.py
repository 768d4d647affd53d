"""Texture and surface objects."""

from __future__ import annotations

from runtime.api.declare import also, api
from runtime.api.image_structures import (
    DriverFormat,
    DriverResource,
    DriverSampling,
    RuntimeResource,
    RuntimeSampling,
    SeamlessSampling,
    channel_format,
    driver_format,
    read_resource,
    runtime_format,
)
from runtime.api.parameters import Current, Out, Pointer, overwrite
from runtime.api.structures import ChannelFormat
from runtime.backends import image_limits
from runtime.core.contexts import Context
from runtime.core.devices import Device
from runtime.core.textures import Resource, Sampling, SurfaceObject, TextureObject
from runtime.native import i32, u32, u64
from runtime.status import Status, require, unsupported
from runtime.texture_record import Channel


@api
def cudaCreateTextureObject(
    context: Current, resource: RuntimeResource, sampling: RuntimeSampling, view: Pointer
) -> Out[TextureObject]:
    return _create_checked(context, read_resource(resource), sampling.read(), view)


@api
def cudaCreateTextureObject_v2(
    context: Current, resource: RuntimeResource, sampling: SeamlessSampling, view: Pointer
) -> Out[TextureObject]:
    whole = sampling.common.read()._replace(seamless=sampling.seamless)
    return _create_checked(context, read_resource(resource), whole, view)


@api
def cuTexObjectCreate(
    context: Current, resource: DriverResource, sampling: DriverSampling, view: Pointer
) -> Out[TextureObject]:
    found = read_resource(resource)
    return _create(context, found, sampling.read(found.format), view)


@api
def cudaCreateSurfaceObject(context: Current, resource: RuntimeResource) -> Out[SurfaceObject]:
    return SurfaceObject(context, read_resource(resource))


@api
def cuSurfObjectCreate(context: Current, resource: DriverResource) -> Out[SurfaceObject]:
    return SurfaceObject(context, read_resource(resource))


@api
@also("cuTexObjectDestroy")
def cudaDestroyTextureObject(_: Current, handle: Pointer) -> None:
    _destroy(TextureObject.find(handle))


@api
@also("cuSurfObjectDestroy")
def cudaDestroySurfaceObject(_: Current, handle: Pointer) -> None:
    _destroy(SurfaceObject.find(handle))


@api
def cudaGetTextureObjectResourceDesc(result: RuntimeResource, texture: TextureObject) -> None:
    source, subject, format, sizes = texture.resource
    overwrite(result, RuntimeResource(source, subject, channel_format(format), sizes))


@api
def cuTexObjectGetResourceDesc(result: DriverResource, texture: TextureObject) -> None:
    source, subject, format, sizes = texture.resource
    overwrite(result, DriverResource(source, subject, driver_format(format), sizes))


@api
def cudaGetSurfaceObjectResourceDesc(result: RuntimeResource, surface: SurfaceObject) -> None:
    overwrite(result, RuntimeResource(*surface.resource[:2]))


@api
def cuSurfObjectGetResourceDesc(result: DriverResource, surface: SurfaceObject) -> None:
    overwrite(result, DriverResource(*surface.resource[:2]))


@api
def cudaGetTextureObjectTextureDesc(result: RuntimeSampling, texture: TextureObject) -> None:
    result.write(texture.sampling)


@api
def cudaGetTextureObjectTextureDesc_v2(result: SeamlessSampling, texture: TextureObject) -> None:
    result.common.write(texture.sampling)
    result.seamless = texture.sampling.seamless


@api
def cuTexObjectGetTextureDesc(result: DriverSampling, texture: TextureObject) -> None:
    result.write(texture.sampling, texture.resource.format)


@api
def cudaDeviceGetTexture1DLinearMaxWidth(channels: ChannelFormat, device: Device) -> Out[u64]:
    runtime_format(channels)
    return image_limits.LINEAR_WIDTH


@api
def cuDeviceGetTexture1DLinearMaxWidth(format: i32, channels: u32, device: Device) -> Out[u64]:
    DriverFormat(format, channels).read()
    return image_limits.LINEAR_WIDTH


def _create_checked(
    context: Context, resource: Resource, sampling: Sampling, view: int
) -> TextureObject:
    """The runtime API refuses settings that the driver API ignores."""
    as_float = bool(sampling.as_float) and resource.format.has_fractions
    gives_floats = as_float or resource.format.channel is Channel.FLOAT
    require(gives_floats or sampling.linear != 1, Status.INVALID_FILTER)
    require(as_float or sampling.as_float != 1, Status.INVALID_READ_MODE)
    return _create(context, resource, sampling, view)


def _create(context: Context, resource: Resource, sampling: Sampling, view: int) -> TextureObject:
    if view:
        raise unsupported("a texture with a resource view")
    return TextureObject(context, resource, sampling)


def _destroy(found: TextureObject | SurfaceObject | None) -> None:
    """CUDA accepts any handle, and programs destroy objects that queued kernels have yet to use."""
    if found:
        found.context.wait_until_idle()
        found.destroy()
