"""Few-shot nested named-entity recognition."""

import os
import sys
from typing import TYPE_CHECKING, Any

from ende.data.types import Document, Span
from ende.errors import EndeError

if TYPE_CHECKING:
    from ende.extractor import Extractor

__all__ = ["Document", "EndeError", "Extractor", "Span"]

# ONNX Runtime reports to Microsoft from the moment that it is imported, and only this stops all of that.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
# The hub is asked for files and nothing else: transformers would have a service convert a model with old weights.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
# For a slow mirror of the hub, users set time-outs of decades. The HTTP client overflows on those, so they get a day.
for _name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
    if os.environ.get(_name, "").isdecimal():
        os.environ[_name] = str(min(int(os.environ[_name]), 86_400))
if sys.platform == "darwin":
    # The wheels of FAISS and torch each bring an OpenMP. The second to start ends the process unless it is told not
    # to, and then their threads crash in each other's code. ende's own threads are not OpenMP's.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
    os.environ.setdefault("OMP_THREAD_LIMIT", "1")


def __getattr__(name: str) -> Any:
    """`Extractor` brings the run-times with it, so `ende --help` must not import it."""
    if name == "Extractor":
        from ende.extractor import Extractor

        return Extractor
    raise AttributeError(f"module 'ende' has no attribute {name!r}")
