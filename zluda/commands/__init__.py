"""One module for each command: its docstring and EXAMPLES are its help, then `configure`, `main`.

All of them load to build the help, so each imports what it works with inside `main`.
"""
