"""Seeded random PTX kernels, and an evaluator of their own that says what they must compute."""
