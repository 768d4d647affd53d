"""What passes between `zluda attach` and its child."""

import enum
from typing import Any, NamedTuple


class Request(NamedTuple):
    pid: int
    environment: dict[str, str]
    """The settings for a process that is taken over."""
    names_backend: bool
    wants_images: bool


class State(enum.Enum):
    TAKEN_OVER = "had not used CUDA, and now runs on zluda"
    OURS = "runs on zluda"
    NVIDIA = "runs on NVIDIA's driver"


class Report(NamedTuple):
    events: list[dict[str, Any]]
    """Since the last report, in the Chrome trace format."""
    memory: dict[str, int] | None = None
    """The device's `used` and `total` bytes."""
    dropped: int = 0
    """How many more events there were than the process would hold."""


class Image(NamedTuple):
    """A module that the process has loaded."""

    origin: str
    data: bytes | None
    """None if `origin` is the path of a file that holds it."""
