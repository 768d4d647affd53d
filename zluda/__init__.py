"""Run and inspect CUDA programs without an NVIDIA GPU. `docs/python-api.md` describes the API."""

__version__ = "0.1.0"
__all__ = ["UsageError", "check", "compile", "devices", "dump", "reports", "show"]

# `zluda-run` imports this package before every program, so nothing loads until it is used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from zluda import reports
    from zluda.api import check, compile, devices, dump, show
    from zluda.settings import UsageError
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'zluda' has no attribute {name!r}")
        import zluda.api

        return zluda.reports if name == "reports" else getattr(zluda.api, name)


def __dir__() -> list[str]:
    return __all__
