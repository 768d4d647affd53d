"""The results that the runtime gives. Both of CUDA's APIs number them alike."""

from enum import IntEnum

from runtime.messages import say_once


class Status(IntEnum):
    SUCCESS = 0
    INVALID_VALUE = 1
    OUT_OF_MEMORY = 2
    NOT_INITIALIZED = 3
    UNLOADING = 4
    INVALID_CONFIGURATION = 9
    INVALID_PITCH = 12
    INVALID_SYMBOL = 13
    INVALID_TEXTURE = 18
    INVALID_TEXTURE_BINDING = 19
    INVALID_CHANNELS = 20
    INVALID_DIRECTION = 21
    INVALID_FILTER = 26
    INVALID_READ_MODE = 27
    INVALID_SURFACE = 37
    MISSING_CONFIGURATION = 52
    INVALID_FUNCTION = 98
    NO_DEVICE = 100
    INVALID_DEVICE = 101
    INVALID_CONTEXT = 201
    PEER_ACCESS_UNSUPPORTED = 217
    INVALID_PTX = 218
    FILE_NOT_FOUND = 301
    OPERATING_SYSTEM = 304
    INVALID_HANDLE = 400
    ILLEGAL_STATE = 401
    LOSSY_QUERY = 402
    NOT_FOUND = 500
    NOT_READY = 600
    ILLEGAL_ADDRESS = 700
    LAUNCH_OUT_OF_RESOURCES = 701
    PEER_ACCESS_ALREADY_ENABLED = 704
    PEER_ACCESS_NOT_ENABLED = 705
    CONTEXT_IS_DESTROYED = 709
    ASSERT = 710
    ALREADY_REGISTERED = 712
    NOT_REGISTERED = 713
    MISALIGNED_ADDRESS = 716
    INVALID_PC = 718
    LAUNCH_FAILED = 719
    COOPERATIVE_LAUNCH_TOO_LARGE = 720
    NOT_PERMITTED = 800
    NOT_SUPPORTED = 801
    CAPTURE_UNSUPPORTED = 900
    CAPTURE_INVALIDATED = 901
    CAPTURE_MERGE = 902
    CAPTURE_UNMATCHED = 903
    CAPTURE_UNJOINED = 904
    CAPTURE_ISOLATION = 905
    CAPTURE_IMPLICIT = 906
    CAPTURED_EVENT = 907
    CAPTURE_WRONG_THREAD = 908
    GRAPH_UPDATE_FAILED = 910
    UNKNOWN = 999


class CudaError(Exception):
    """Ends an API call with this status."""

    def __init__(self, status: int) -> None:
        self.status = status


def require(condition: object, status: int = Status.INVALID_VALUE) -> None:
    if not condition:
        raise CudaError(status)


def unsupported(feature: str) -> CudaError:
    """The error for something that CUDA has and the runtime lacks, which is named once."""
    say_once(f"{feature} is not implemented")
    return CudaError(Status.NOT_SUPPORTED)
