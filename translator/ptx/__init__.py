"""PTX's syntax: an index of a module's text, and a parser for one function at a time."""

from translator.ptx.module import PtxModule

__all__ = ["PtxModule"]
