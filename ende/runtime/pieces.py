"""A frozen model's tokenizer, without transformers."""

from collections.abc import Sequence
from typing import Any

from tokenizers import Encoding, Tokenizer

from ende.data.types import Sentence

_MAX_WORD_CHARACTERS = 100  # the rest of a longer "word" (a hash, a gene sequence) tells a model nothing more


class PieceTokenizer:
    def __init__(self, facts: dict[str, Any]) -> None:
        self.window: int = facts["window"]
        self._unknown = facts["unknown"]
        self._tokenizer = Tokenizer.from_str(facts["tokenizer"])
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "</s>" in a user's text is text

    def ids(self, text: str, closed: bool = True) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=closed).ids

    def windows(self, sentences: Sequence[Sentence]) -> list[tuple[int, Encoding]]:
        """Each sentence's position with its pieces, in as many windows as it takes."""
        words = [[word[:_MAX_WORD_CHARACTERS] for word in sentence.tokens] for sentence in sentences]
        windows = []
        for i, first in enumerate(self._tokenizer.encode_batch(words, is_pretokenized=True, add_special_tokens=False)):
            first.truncate(self.window - self._tokenizer.num_special_tokens_to_add(False))
            closed = self._tokenizer.post_process(first)
            windows += [(i, window) for window in (closed, *closed.overflowing)]
        return windows

    def unreadable_share(self, sentences: Sequence[Sentence]) -> float:
        """The share of words in which the model meets a letter that it does not know, in a sample of `sentences`."""
        sample = (sentences[i] for i in range(0, len(sentences), len(sentences) // 200 + 1))
        words = [word[:_MAX_WORD_CHARACTERS] for sentence in sample for word in sentence.tokens if word[0].isalpha()]
        return sum(self._unknown in word.ids for word in self._tokenizer.encode_batch(words)) / max(len(words), 1)
