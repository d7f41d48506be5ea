"""Which types numbers and encoded data may have. The models take a page number or a line of base64 for a name."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from ende.data.types import Sentence, Span
from ende.text.blobs import has_words, is_blob


class NonWords:
    def __init__(self, pools: Sequence[Iterable[Sentence]], without_examples: Sequence[str]) -> None:
        self._pools, self._without_examples = pools, without_examples

    def allows(self, entity: Span, sentence: Sentence) -> bool:
        """Only a type that has such an example, or no example at all, can have such a mention."""
        if entity.type in self._without_examples:
            return True
        if any(map(is_blob, sentence.tokens[entity.start : entity.end])):
            return entity.type in self._types_of_data
        return has_words(sentence.tokens) or entity.type in self._types_of_numbers

    @cached_property
    def _types_of_data(self) -> set[str]:
        return {type_ for type_, tokens in self._mentions if any(map(is_blob, tokens))}

    @cached_property
    def _types_of_numbers(self) -> set[str]:
        return {
            type_ for type_, tokens in self._mentions if any(map(str.isdigit, "".join(tokens))) or not has_words(tokens)
        }

    @cached_property
    def _mentions(self) -> set[tuple[str, tuple[str, ...]]]:
        """Each one's type and tokens. Few texts need them, and a large pool takes time to read."""
        return {
            (entity.type, sentence.tokens[entity.start : entity.end])
            for pool in self._pools
            for sentence in pool
            for entity in sentence.entities
        }
