"""What stops a dispatch, apart from a `MemoryFault`."""


class DeviceError(Exception):
    pass


class IllegalInstruction(DeviceError):
    """Something that the hardware would refuse, or that is not emulated."""


class Trap(DeviceError):
    """The kernel ran `s_trap`."""
