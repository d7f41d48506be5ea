"""Back ends by name. Each is imported when chosen."""

from ende.backends.base import Backend
from ende.backends.settings import RunSettings
from ende.backends.spans import SpansBackend
from ende.backends.t5 import CannotJudgeError, T5Backend
from ende.console import note
from ende.errors import EndeError
from ende.retriever.pool import PoolRetriever


def open_backend(retriever: PoolRetriever, settings: RunSettings) -> Backend:
    if settings.backend == "openai":
        from ende.backends.openai import OpenAIBackend

        return OpenAIBackend(retriever, settings)
    if settings.backend == "generate":
        from ende.backends.generate import GenerateBackend

        return GenerateBackend(retriever, settings)
    if settings.backend == "t5":
        try:
            return T5Backend(retriever, settings)
        except CannotJudgeError as error:
            if settings.model:
                raise EndeError(f"{error} --backend spans needs no judge.") from None
            note(f"{error} The span model works without a judge.")
    return SpansBackend(retriever, settings)
