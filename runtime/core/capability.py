"""The compute capability that devices report."""

from collections.abc import Iterable

DEFAULT_CAPABILITY = 86


def choose_capability(lowest_targets: Iterable[int], setting: str | None = None) -> int:
    """What the user asked for as `X.Y`, else the default, raised until every image has PTX for it.

    Host code picks tile sizes by the capability, so it must not be below the kernels' target.
    """
    if setting and (digits := setting.replace(".", "", 1)).isdecimal():
        return int(digits)
    return max([DEFAULT_CAPABILITY, *lowest_targets])
