"""Emulated GPUs, beneath their vendors' real runtimes (see docs/testing.md)."""
