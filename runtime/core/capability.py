"""The compute capability that devices report."""

from collections.abc import Iterable

DEFAULT_CAPABILITY = 86


def choose_capability(lowest_targets: Iterable[int], setting: str | None = None) -> int:
    """What the user asked for as `X.Y`, else the default, raised if all the PTX is newer.

    Host code picks tile sizes by the capability, so it must not be below the kernels' target.
    One old image is enough to keep it: NVIDIA's static libraries bring only the newest PTX.
    """
    if setting and (digits := setting.replace(".", "", 1)).isdecimal():
        return int(digits)
    return max(DEFAULT_CAPABILITY, min(filter(None, lowest_targets), default=0))
