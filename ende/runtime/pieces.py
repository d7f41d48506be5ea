"""A frozen model's tokenizer, without transformers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tokenizers import Tokenizer

from ende.data.types import Sentence
from ende.text.blobs import SHORTEST_BLOB, is_blob

_MAX_WORD_CHARACTERS = 100  # the rest of a longer "word" (a hash, a gene sequence) tells a model nothing more
_BLOB_CHARACTERS = 4  # each of a blob's characters takes a piece, and all say the same
_LEAST_SHOUTED_WORDS, _SHOUTED_RATIO = 3, 4


class Window(NamedTuple):
    sentence: int  # its position among those given
    ids: list[int]
    words: list[int | None]  # for each piece, the position of its word


class PieceTokenizer:
    def __init__(self, metadata: dict[str, Any]) -> None:
        self.window: int = metadata["window"]
        self._unknown = metadata["unknown"]
        self._tokenizer = Tokenizer.from_str(metadata["tokenizer"])
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True
        self._as_prose = metadata.get("as_prose", False)  # as the general model was trained
        self._space = self._tokenizer.token_to_id("▁")
        self._special = {i for i, token in self._tokenizer.get_added_tokens_decoder().items() if token.special}

    def ids(self, text: str, closed: bool = True) -> list[int]:
        """A typed "</s>" is an unknown word, not the end of the prompt."""
        encoding = self._tokenizer.encode(text, add_special_tokens=closed)
        typed = zip(encoding.ids, encoding.special_tokens_mask, strict=True)
        return [self._unknown if i in self._special and not added else i for i, added in typed]

    @property
    def is_cased(self) -> bool:
        return self.ids("Paris") != self.ids("paris")

    def is_word(self, word: str) -> bool:
        """Whether the vocabulary holds it whole, as it does a language's common words and best-known names."""
        spellings = (self.ids(spelling, closed=False) for spelling in (word.lower(), word.title()))
        return any(len(ids) == 1 and ids[0] != self._unknown for ids in spellings)

    def windows(self, sentences: Sequence[Sentence]) -> list[Window]:
        """Each sentence's pieces, in as many windows as it takes."""
        texts = [list(map(_shortened, sentence.tokens)) for sentence in sentences]
        if self._as_prose:
            texts = [_without_shouting(words) for words in texts]
        windows = []
        for i, first in enumerate(self._tokenizer.encode_batch(texts, is_pretokenized=True, add_special_tokens=False)):
            first.truncate(self.window - self._tokenizer.num_special_tokens_to_add(False))
            closed = self._tokenizer.post_process(first)
            for encoding in (closed, *closed.overflowing):
                window = Window(i, encoding.ids, encoding.word_ids)
                windows.append(self._closed_up(window, texts[i]) if self._as_prose else window)
        return windows

    def _closed_up(self, window: Window, words: Sequence[str]) -> Window:
        """Without the space before punctuation: prose has none, and T5 spends a piece on each."""
        following = [*window.words[1:], None]
        kept = [
            position
            for position, (piece, word) in enumerate(zip(window.ids, window.words, strict=True))
            if piece != self._space or word is None or following[position] != word or words[word][0].isalnum()
        ]
        return Window(window.sentence, [window.ids[i] for i in kept], [window.words[i] for i in kept])

    def unreadable_share(self, sentences: Sequence[Sentence]) -> float:
        """The share of words in which the model meets a letter that it does not know, in a sample of `sentences`."""
        sample = (sentences[i] for i in range(0, len(sentences), len(sentences) // 200 + 1))
        words = [word[:_MAX_WORD_CHARACTERS] for sentence in sample for word in sentence.tokens if word[0].isalpha()]
        return sum(self._unknown in word.ids for word in self._tokenizer.encode_batch(words)) / max(len(words), 1)


def _shortened(word: str) -> str:
    if len(word) < SHORTEST_BLOB:
        return word
    return word[: _BLOB_CHARACTERS if is_blob(word) else _MAX_WORD_CHARACTERS]


def _without_shouting(words: list[str]) -> list[str]:
    """A sentence in capitals is read in lower case, where its words are whole pieces and not runs of letters."""
    capitals = sum(word.isupper() and len(word) > 1 for word in words)
    others = sum(word != word.upper() for word in words)
    is_shouted = capitals >= _LEAST_SHOUTED_WORDS and capitals > _SHOUTED_RATIO * others
    return [word.lower() for word in words] if is_shouted else words
