"""What a span can be labelled: each type, and each set of types that the pool gives to one span."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ende.data.types import Sentence

TypeSet = tuple[str, ...]


def labelled_spans(sentence: Sentence) -> dict[tuple[int, int], TypeSet]:
    types = defaultdict(list)
    for entity in sentence.entities:
        types[entity.start, entity.end].append(entity.type)
    return {span: tuple(sorted(own)) for span, own in types.items()}


@dataclass(frozen=True)
class Classes:
    """The first classes are the types themselves, in order."""

    types: Sequence[str]
    combinations: Sequence[TypeSet] = ()
    without_examples: Sequence[str] = ()  # these types are known by their names alone

    @classmethod
    def of(cls, types: Sequence[str], pool: Iterable[Sentence]) -> Classes:
        type_sets = {own for sentence in pool for own in labelled_spans(sentence).values()}
        seen = {type_ for own in type_sets for type_ in own}
        combinations = sorted(own for own in type_sets if len(own) > 1)
        return cls(list(types), combinations, [type_ for type_ in types if type_ not in seen])

    def __len__(self) -> int:
        return len(self.types) + len(self.combinations)

    @cached_property
    def numbers(self) -> dict[TypeSet, int]:
        type_sets = [*((type_,) for type_ in self.types), *map(tuple, self.combinations)]
        return {own: number for number, own in enumerate(type_sets)}

    @cached_property
    def membership(self) -> np.ndarray:
        """[classes, types]: 1 where a class holds a type."""
        return np.array([[type_ in own for type_ in self.types] for own in self.numbers], np.float32)

    @cached_property
    def is_named_only(self) -> np.ndarray:
        """[classes]"""
        return np.array([own[0] in self.without_examples for own in self.numbers])

    def from_types(self, logits: np.ndarray) -> np.ndarray:
        """From [..., types] to [..., classes]: a combination gets the mean of its types."""
        if not self.combinations:
            return logits
        return logits @ (self.membership / self.membership.sum(axis=1, keepdims=True)).T
