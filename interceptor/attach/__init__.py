"""Attaches to a running process, takes it over if it has not used CUDA yet, and watches it."""
