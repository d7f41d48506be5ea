"""What the retriever gives, and what it asks of a way to select demonstrations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, Protocol

from ende.data.types import Sentence

if TYPE_CHECKING:
    from ende.proposer.proposals import Query

Needs = Literal["tokens", "vector", "proposals"]


@dataclass(frozen=True)
class Demonstration:
    sentence: Sentence  # with its entities, and its tags and constituents unless syntax is off
    scores: Mapping[str, float]  # similarity to the query in each view


class Choice(NamedTuple):
    position: int  # in the pool
    scores: Mapping[str, float]


class Selector(Protocol):
    needs: ClassVar[Needs]  # of a query

    def choose(self, queries: Sequence[Query], k: int) -> list[list[Choice]]: ...
