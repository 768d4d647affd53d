"""Run and inspect CUDA programs without an NVIDIA GPU."""

__version__ = "0.1.0"
