"""cuRAND's host API, with NVIDIA's sequences."""

from runtime.libraries.rand import calls

__all__ = ["calls"]
