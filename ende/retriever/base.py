"""What back ends ask of a retriever, and what it asks of a way to select demonstrations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from ende.data.types import Sentence

if TYPE_CHECKING:
    from ende.analysis import Analysed
    from ende.proposer.proposals import Proposals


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


class Query(NamedTuple):
    analysed: "Analysed"
    proposals: "Proposals"
    position: int = -1  # in the pool, if it is a pool sentence: it is not its own demonstration


class Choice(NamedTuple):
    position: int
    scores: Mapping[str, float]


class Selector(Protocol):
    def choose(self, queries: Sequence[Query], k: int) -> list[list[Choice]]: ...
