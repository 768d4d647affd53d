"""The driver API's texture and surface references, which are set up one call at a time."""

from __future__ import annotations

from runtime.api.declare import also, api
from runtime.api.image_structures import DriverArray2D, DriverFormat, DriverSampling, driver_format
from runtime.api.parameters import Current, OptionalRef, Out, Pointer, Ref
from runtime.core.arrays import CudaArray, Format, MipmappedArray
from runtime.core.functions import Function
from runtime.core.modules import Module
from runtime.core.references import Reference
from runtime.core.textures import Resource, Source
from runtime.native import f32, i32, u32, u64
from runtime.status import CudaError, Status, require
from runtime.texture_record import Addressing, Channel


class DriverReference(Reference):
    def __init__(self, module: Module | None = None, name: str = "") -> None:
        super().__init__(module, name)
        self.format = Format(Channel.FLOAT, 32, 1)
        self.sampling = DriverSampling((Addressing.CLAMP,) * 3)
        self.resource: Resource | None = None

    def change(self, **settings: float) -> None:
        for name, value in settings.items():
            setattr(self.sampling, name, value)
        if self.resource and self.resource.exists():
            self.bind(self.resource, self.sampling.read(self.resource.format))

    def attach(self, resource: Resource) -> None:
        self.resource, self.format = resource, resource.format
        self.change()

    def subject(self, *sources: Source) -> int:
        if self.resource is None or self.resource.source not in sources:
            raise CudaError(Status.INVALID_VALUE)
        return self.resource.subject


@api
@also("cuModuleGetSurfRef")
def cuModuleGetTexRef(module: Module, name: str) -> Out[Reference]:
    return module.references.get(name) or DriverReference(module, name)


@api
def cuTexRefCreate(_: Current) -> Out[Reference]:
    return DriverReference()


@api
def cuTexRefDestroy(reference: DriverReference) -> None:
    require(not reference.variable)
    reference.destroy()


@api
def cuParamSetTexRef(function: Function, unit: i32, reference: DriverReference) -> None:
    """A kernel has the references of its module anyway."""


@api
@also("cuSurfRefSetArray")
def cuTexRefSetArray(reference: DriverReference, array: CudaArray) -> None:
    reference.attach(Resource.of_array(array))


@api
def cuTexRefSetMipmappedArray(reference: DriverReference, array: MipmappedArray) -> None:
    reference.attach(Resource.of_array(array))


@api
def cuTexRefSetAddress_v2(
    offset: OptionalRef[u64], reference: DriverReference, start: Pointer, size: u64
) -> None:
    if not start:
        reference.resource = None
        return
    reference.attach(resource := Resource.around(start, reference.format, size))
    offset.set(start - resource.subject)


@api
@also("cuTexRefSetAddress2D_v3")
def cuTexRefSetAddress2D_v2(
    reference: DriverReference, shape: DriverArray2D, start: Pointer, pitch: u64
) -> None:
    sizes = shape.width, shape.height, pitch
    reference.attach(Resource(Source.PITCHED, start, shape.format.read(), sizes))


@api
def cuTexRefSetFormat(reference: DriverReference, format: i32, channels: u32) -> None:
    reference.format = DriverFormat(format, channels).read()
    if reference.resource and not reference.resource.arrays():
        reference.attach(reference.resource._replace(format=reference.format))


@api
def cuTexRefSetAddressMode(reference: DriverReference, axis: u32, mode: Addressing) -> None:
    require(axis < 3)
    reference.sampling.addressing[axis] = mode
    reference.change()


@api
def cuTexRefSetBorderColor(reference: DriverReference, color: Ref[f32]) -> None:
    for index, value in enumerate(color.get_all(4)):
        reference.sampling.border[index] = value
    reference.change()


@api
def cuTexRefSetFilterMode(reference: DriverReference, linear: u32) -> None:
    require(linear <= 1)
    reference.change(linear=linear)


@api
def cuTexRefSetMipmapFilterMode(reference: DriverReference, linear: u32) -> None:
    require(linear <= 1)
    reference.change(linear_levels=linear)


@api
def cuTexRefSetMipmapLevelBias(reference: DriverReference, bias: f32) -> None:
    reference.change(level_bias=bias)


@api
def cuTexRefSetMipmapLevelClamp(reference: DriverReference, lowest: f32, highest: f32) -> None:
    reference.change(lowest_level=lowest, highest_level=highest)


@api
def cuTexRefSetMaxAnisotropy(reference: DriverReference, anisotropy: u32) -> None:
    reference.change(anisotropy=anisotropy)


@api
def cuTexRefSetFlags(reference: DriverReference, flags: u32) -> None:
    reference.change(flags=flags)


@api
def cuTexRefGetAddress_v2(reference: DriverReference) -> Out[Pointer]:
    return reference.subject(Source.LINEAR, Source.PITCHED)


@api
@also("cuSurfRefGetArray")
def cuTexRefGetArray(reference: DriverReference) -> Out[Pointer]:
    return reference.subject(Source.ARRAY)


@api
def cuTexRefGetMipmappedArray(reference: DriverReference) -> Out[Pointer]:
    return reference.subject(Source.MIPMAPPED_ARRAY)


@api
def cuTexRefGetFormat(
    code: OptionalRef[i32], channels: OptionalRef[i32], reference: DriverReference
) -> None:
    format = driver_format(reference.format)
    code.set(format.code)
    channels.set(format.channels)


@api
def cuTexRefGetAddressMode(reference: DriverReference, axis: u32) -> Out[i32]:
    require(axis < 3)
    return reference.sampling.addressing[axis]


@api
def cuTexRefGetBorderColor(color: Ref[f32], reference: DriverReference) -> None:
    color.set_all([reference.sampling.border[index] for index in range(4)])


@api
def cuTexRefGetFilterMode(reference: DriverReference) -> Out[i32]:
    return reference.sampling.linear


@api
def cuTexRefGetMipmapFilterMode(reference: DriverReference) -> Out[i32]:
    return reference.sampling.linear_levels


@api
def cuTexRefGetMipmapLevelBias(reference: DriverReference) -> Out[f32]:
    return reference.sampling.level_bias


@api
def cuTexRefGetMipmapLevelClamp(reference: DriverReference) -> tuple[Out[f32], Out[f32]]:
    return reference.sampling.lowest_level, reference.sampling.highest_level


@api
def cuTexRefGetMaxAnisotropy(reference: DriverReference) -> Out[i32]:
    return reference.sampling.anisotropy


@api
def cuTexRefGetFlags(reference: DriverReference) -> Out[u32]:
    return reference.sampling.flags
