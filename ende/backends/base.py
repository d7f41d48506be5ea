"""What the extractor asks of any back end."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from ende.data.types import Sentence
from ende.method import Prediction
from ende.prompting.render import Prompt

__all__ = ["Backend", "Prompt"]


class Backend(Protocol):
    counts: Counter[str]  # running totals, named as the closing summary prints them: "prompt tokens" and so on

    def predict(self, sentences: Iterable[Sentence]) -> Iterator[Prediction]:
        """One prediction for each sentence, in order. It reads a bounded way ahead."""

    def prompts(self, sentences: Sequence[Sentence]) -> list[list[Prompt]]:
        """For each sentence, the prompts that `predict` would give the model."""
