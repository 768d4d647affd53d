"""Stands in front of NVIDIA's run-time compilers, so that what they call a cubin holds PTX."""

from runtime.compilers import nvjitlink, nvrtc

__all__ = ["nvjitlink", "nvrtc"]
