"""How large and how deep PTX may be. Each limit is far above what compilers write."""

MAX_MODULE_BYTES = 1 << 30
MAX_BODY_BYTES = 64 << 20
MAX_SCOPE_DEPTH = 100
MAX_EXPRESSION_LENGTH = 1000
MAX_DIMENSIONS = 32
MAX_INITIAL_BYTES = 256 << 20
"""Of all of a module's variables. The zeros after a variable's last given element do not count."""
MAX_PARAMETER_BYTES = 1 << 16
MAX_SERIES = 1024
"""The number in `name<8>`, for anything but registers."""
