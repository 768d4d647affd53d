"""Builds CUDA test programs and runs commands, for the tests, the demo and the benchmarks."""
