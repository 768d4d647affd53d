"""The programs of tests/programs on the GPU back ends. `--thorough` runs all on every device."""

from tests.support.commands import ZLUDA_RUN
from tests.support.emulation import BACKENDS, launcher
from tests.support.toolkit import directive
from tests.test_programs import SOURCES, check_program

SAMPLE = {
    "gfx1100": (
        "api_memory",
        "api_graphs",
        "device_printf",
        "memory_shared",
        "texture_rounding",
        "wait_for_leavers",
        "library_blas_vectors",
    ),
    "gfx1201": (
        "device_assert",
        "groups_grid_sync",
        "memory_variables",
        "math_carries",
        "library_blas_lt",
    ),
    "gfx942": (
        "call_virtual",
        "warp_votes",
        "wait_for_host",
        "ptx_mma_warps",
        "fault_trap_ends_work",
    ),
    "level-zero": (
        "api_memory",
        "api_launches",
        "groups_grid_sync",
        "warp_votes",
        "library_blas_shapes",
    ),
}
_EMULATED_SECONDS = 900


def pytest_generate_tests(metafunc):
    if metafunc.config.getoption("--native"):
        devices, thorough = {"nvidia": "cuda"}, True
    else:
        devices, thorough = BACKENDS, metafunc.config.getoption("--thorough")
    runs = {
        f"{device}-{source.stem}": (device, source)
        for device, backend in devices.items()
        for source in SOURCES
        if thorough or source.stem in SAMPLE[device]
        if not any(directive(source, f"not on {each}") for each in ("gpus", backend, device))
    }
    metafunc.parametrize(("device", "source"), runs.values(), ids=runs)


def test_program(device, source):
    if device == "nvidia":
        check_program(source, [ZLUDA_RUN, "--backend", "cuda"])
    else:
        check_program(source, launcher(device), timeout=_EMULATED_SECONDS)
