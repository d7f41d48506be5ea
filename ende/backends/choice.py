"""Back ends by name. Each is imported when chosen."""

from collections.abc import Mapping

from ende.backends.writing import WritingBackend
from ende.settings import RunSettings


def open_backend(labels: Mapping[str, str], settings: RunSettings) -> WritingBackend | None:
    """None for the back ends in which no model writes."""
    if settings.backend == "openai":
        from ende.backends.openai import OpenAIBackend

        return OpenAIBackend(labels, settings)
    if settings.backend == "generate":
        from ende.backends.generate import GenerateBackend

        return GenerateBackend(labels, settings)
    return None
