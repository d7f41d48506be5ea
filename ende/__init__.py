"""Few-shot nested named-entity recognition."""

import os
from typing import TYPE_CHECKING, Any

from ende.data.types import Document, Span
from ende.errors import EndeError

if TYPE_CHECKING:
    from ende.extractor import Extractor

__all__ = ["Document", "EndeError", "Extractor", "Span"]

# ONNX Runtime reports to Microsoft from the moment that it is imported, and only this stops all of that.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    """`Extractor` brings the run-times with it, so `ende --help` must not import it."""
    if name == "Extractor":
        from ende.extractor import Extractor

        return Extractor
    raise AttributeError(f"module 'ende' has no attribute {name!r}")
