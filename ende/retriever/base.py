"""What back ends ask of any retriever."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from ende.data.types import Sentence


@dataclass(frozen=True)
class Demonstration:
    sentence: Sentence  # with its entities, and its tags and constituents unless syntax is off
    scores: Mapping[str, float]  # similarity to the query in each view


class Retriever(Protocol):
    @property
    def labels(self) -> Mapping[str, str]:
        """The pool's types, each with the user's description or an empty string."""

    def retrieve(self, sentences: Sequence[Sentence], k: int) -> list[list[Demonstration]]:
        """For each sentence at most `k` demonstrations, the most useful first."""
