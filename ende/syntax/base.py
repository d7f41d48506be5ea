"""What every source of syntax gives."""

from collections.abc import Sequence
from typing import Protocol

from ende.data.types import Sentence


class Analyser(Protocol):
    def analyse(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """The same sentences with `pos` and `constituents`: phrases only, in reading order, without ROOT."""
