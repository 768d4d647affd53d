"""Watching a running application: `--trace`, and the requests of `zluda attach`."""


def begin() -> None:
    pass
