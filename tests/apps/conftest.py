"""Most applications take gigabytes and minutes, so only the tests marked `quick` run by default."""

from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--apps", action="store_true", help="install and run every application")


def pytest_configure(config):
    config.addinivalue_line("markers", "quick: a test of an application that runs without --apps")


def pytest_collection_modifyitems(config, items):
    if config.getoption("apps", default=False):
        return
    here = Path(__file__).parent
    slow = [i for i in items if here in i.path.parents and not i.get_closest_marker("quick")]
    config.hook.pytest_deselected(items=slow)
    items[:] = [item for item in items if item not in slow]


@pytest.fixture(autouse=True)
def private_caches(monkeypatch, tmp_path):
    """Applications cache the kernels that they compile, which would hide how they were compiled."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # They are installed uncompiled.
