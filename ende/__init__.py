"""Few-shot nested named-entity recognition."""

from ende.data.types import Document, Span
from ende.errors import EndeError

__all__ = ["Document", "EndeError", "Span"]
