"""cuBLAS and cuBLASLt. A routine describes its operands as views; `algebra` finds a kernel."""

from runtime.libraries.blas import copies, descriptors, handles, level1, level2, level3, lt, systems

__all__ = ["copies", "descriptors", "handles", "level1", "level2", "level3", "lt", "systems"]
