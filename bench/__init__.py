"""Measurements of the product, beside its peers (see docs/benchmarks.md)."""
