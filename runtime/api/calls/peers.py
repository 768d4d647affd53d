"""What devices can do with each other's memory."""

from __future__ import annotations

from enum import IntEnum

from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.parameters import Current, Out, Ref
from runtime.backends.attributes import Attribute
from runtime.core.contexts import Context
from runtime.core.devices import Device
from runtime.native import i32, u32
from runtime.status import Status, require

_ATOMIC_OPERATIONS = 13
_SIGNED_UNSIGNED_AND_REDUCING_32_AND_64_BITS = 0x1F


class PeerAttribute(IntEnum):
    PERFORMANCE_RANK = 1
    ACCESS_SUPPORTED = 2
    NATIVE_ATOMIC_SUPPORTED = 3
    CUDA_ARRAY_ACCESS_SUPPORTED = 4
    ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED = 5


@api
@also("cuDeviceCanAccessPeer")
def cudaDeviceCanAccessPeer(device: Device, peer: Device) -> Out[i32]:
    return device.can_reach(peer)


@api
@also("cuDeviceGetP2PAttribute")
def cudaDeviceGetP2PAttribute(attribute: PeerAttribute, device: Device, peer: Device) -> Out[i32]:
    require(device is not peer, Status.INVALID_DEVICE)
    if attribute is PeerAttribute.NATIVE_ATOMIC_SUPPORTED:
        return device.can_reach(peer) and _has_host_atomics(device)
    of_access = PeerAttribute.ACCESS_SUPPORTED, PeerAttribute.CUDA_ARRAY_ACCESS_SUPPORTED
    return attribute in of_access and device.can_reach(peer)


@api
@also("cuDeviceGetHostAtomicCapabilities")
def cudaDeviceGetHostAtomicCapabilities(
    capabilities: Ref[u32], operations: Ref[u32], count: u32, device: Device
) -> None:
    _tell_atomics(capabilities, operations.get_all(count), _has_host_atomics(device))


@api
@also("cuDeviceGetP2PAtomicCapabilities")
def cudaDeviceGetP2PAtomicCapabilities(
    capabilities: Ref[u32], operations: Ref[u32], count: u32, device: Device, peer: Device
) -> None:
    native = cudaDeviceGetP2PAttribute(PeerAttribute.NATIVE_ATOMIC_SUPPORTED, device, peer)
    _tell_atomics(capabilities, operations.get_all(count), bool(native))


@api
def cudaDeviceEnablePeerAccess(caller: Caller, context: Current, peer: Device, flags: u32) -> None:
    cuCtxEnablePeerAccess(context, caller.start(peer), flags)


@api
def cudaDeviceDisablePeerAccess(context: Current, peer: Device) -> None:
    context.disable_peer(peer.primary)


@api
def cuCtxEnablePeerAccess(context: Current, peer: Context, flags: u32) -> None:
    require(flags == 0)
    context.enable_peer(peer)


@api
def cuCtxDisablePeerAccess(context: Current, peer: Context) -> None:
    context.disable_peer(peer)


def _has_host_atomics(device: Device) -> bool:
    return bool(device.attributes.get(Attribute.HOST_NATIVE_ATOMIC_SUPPORTED))


def _tell_atomics(capabilities: Ref[u32], operations: list[int], native: bool) -> None:
    require(operations and max(operations) < _ATOMIC_OPERATIONS)
    capabilities.set_all([native * _SIGNED_UNSIGNED_AND_REDUCING_32_AND_64_BITS] * len(operations))
