"""CUDA's names, parameters and error codes, over `runtime.core`."""
