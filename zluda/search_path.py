"""Keeps a user's own `runtime/`, `fatbin.py` or `hooks.py` from standing in for the product's."""

import os
import sys

PRODUCT_ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def prefer_own_packages() -> None:
    """For the product's own processes only. The environment, which children see, is untouched."""
    listed = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    foreign = {os.path.abspath(entry) for entry in ("", *listed)}
    own = [entry for entry in sys.path if os.path.abspath(entry) not in foreign]
    sys.path[:] = dict.fromkeys([*own, PRODUCT_ROOT, *sys.path])
