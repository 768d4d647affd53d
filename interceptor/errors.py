"""What the interceptor raises. A message names the thing, the cause and the way out."""


class InterceptorError(Exception):
    """`status` is the command's exit status, which follows `env`: 125 is our own failure."""

    def __init__(self, problem: str, advice: str = "", status: int = 125) -> None:
        super().__init__(f"{problem}\n  help: {advice}" if advice else problem)
        self.status = status


class UnknownCudart(InterceptorError):
    """A file holds a copy of cudart whose functions cannot all be found."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(
            f"cannot take over the CUDA runtime in {path}: {cause}",
            "use CUDA 11.8 to 13, and either link with `-cudart shared` or leave the symbols in",
        )
