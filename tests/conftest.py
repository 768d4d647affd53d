"""Options and fixtures that all tests share."""

import os
import signal

import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--native",
        action="store_true",
        help="run tests/programs on this machine's NVIDIA GPU instead of under zluda-run",
    )
    parser.addoption(
        "--thorough",
        action="store_true",
        help="run every conformance form in every mode, 2000 random kernels, and every program on "
        "every emulated GPU",
    )
    parser.addoption(
        "--warm",
        action="store_true",
        help="keep the kit and the translated kernels from one run of the tests to the next",
    )


def pytest_configure():
    # A shell's background jobs ignore SIGINT, and so would the programs that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory, pytestconfig):
    """Hides the user's settings and cache. A run starts cold, and its workers share one cache."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent
    if pytestconfig.getoption("warm"):
        folder = pytestconfig.cache.mkdir("zluda")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("ZLUDA_")]:
            patch.delenv(name)
        patch.setenv("ZLUDA_CACHE_DIR", str(folder / "cache"))
        patch.setenv("ZLUDA_VALIDATE_IR", "1")
        yield
