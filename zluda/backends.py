"""Asks the runtime's back ends what they find."""

from runtime.backends import registry
from runtime.backends.attributes import Attribute
from runtime.backends.contract import Backend, Description, Unavailable
from zluda import automatic, reports
from zluda.settings import UsageError


def devices() -> list[reports.Backend]:
    return [_report(registry.find(name)) for name in registry.MODULES]


def target_of(backend: str) -> str:
    """What the translator calls the device that a run on this back end would get."""
    try:
        return registry.choose(automatic.choose(backend))[1][0].target
    except Unavailable as reason:
        raise UsageError(str(reason)) from None


def _report(backend: Backend) -> reports.Backend:
    try:
        return reports.Backend(backend.name, [_device(each) for each in backend.describe()], None)
    except Unavailable as reason:
        return reports.Backend(backend.name, [], str(reason))


def _device(found: Description) -> reports.Device:
    processors = found.attributes[Attribute.MULTIPROCESSOR_COUNT]
    return reports.Device(found.name, found.target, processors, found.memory_bytes, found.driver)
