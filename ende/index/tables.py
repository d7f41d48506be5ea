"""How a pool's sentences, mentions and states are stored."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from safetensors import numpy as safetensors

from ende.data.types import Sentence, Span
from ende.encoding.encoder import EncodedSentence
from ende.proposer.classes import Classes, labelled_spans
from ende.runtime.batching import chunks

STATES = "states"  # how the names of their files begin
TAUGHT = "taught.jsonl"  # the sentences that a teacher labelled for a student
PART_SENTENCES = 1000


def wording_key(tokens: Sequence[str]) -> int:
    """The same for mentions that differ only in case or spacing."""
    return int.from_bytes(hashlib.blake2b("".join(tokens).lower().encode(), digest_size=7).digest())


def pack(table: Any) -> bytes:
    """A dataclass of arrays as safetensors."""
    return safetensors.save({name: np.ascontiguousarray(column) for name, column in vars(table).items()})


@dataclass(frozen=True)
class Mentions:
    """The pool's mentions, in the order of the label view's vectors."""

    sentence: np.ndarray
    wording: np.ndarray
    label: np.ndarray  # the class of the mention's span

    @classmethod
    def of(cls, pool: Sequence[Sentence], classes: Classes) -> Mentions:
        rows = []
        for position, sentence in enumerate(pool):
            types = labelled_spans(sentence)
            for entity in sentence.entities:
                wording = wording_key(sentence.tokens[entity.start : entity.end])
                rows.append((position, wording, classes.numbers[types[entity.start, entity.end]]))
        return cls(*np.array(rows, np.int64).T)

    def within(self, sentences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mentions of `sentences`, and for each the position there of its sentence."""
        low, high = np.searchsorted(self.sentence, [sentences, sentences + 1])
        holder = np.repeat(np.arange(len(sentences)), high - low)
        return np.arange(len(holder)) + (high - np.cumsum(high - low))[holder], holder

    def knows(self, keys: np.ndarray) -> np.ndarray:
        low, high = np.searchsorted(self._by_wording[1], [keys, keys + 1])
        return low < high

    def worded(self, keys: np.ndarray, most: int) -> np.ndarray:
        """Up to `most` mentions for each of the wording `keys`."""
        order, wordings = self._by_wording
        ranges = zip(*np.searchsorted(wordings, [keys, keys + 1]), strict=True)
        return np.concatenate([order[:0], *(order[low:high][:most] for low, high in ranges)])

    @cached_property
    def _by_wording(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.wording, kind="stable")
        return order, self.wording[order]


@dataclass(frozen=True)
class States:
    """What the frozen models made of the stored sentences, so that adding to a pool encodes only the new ones."""

    words: np.ndarray
    vectors: np.ndarray
    noun_phrases: np.ndarray

    @classmethod
    def files(cls, sentences: Sequence[EncodedSentence]) -> Iterator[tuple[str, bytes]]:
        """In parts, since packing and unpacking each hold several copies."""
        for number, part in enumerate(chunks(sentences, PART_SENTENCES)):
            words, noun_phrases = map(np.concatenate, zip(*((s.words, s.noun_phrases) for s in part), strict=True))
            vectors = np.stack([item.vector for item in part])
            yield f"{STATES}-{number:05}.safetensors", pack(cls(words, vectors, noun_phrases))

    def encoded(self, sentences: Sequence[Sentence]) -> Iterator[EncodedSentence]:
        rows = pairwise(np.cumsum([0, *map(len, sentences)]))
        for sentence, vector, (low, high) in zip(sentences, self.vectors, rows, strict=True):
            yield EncodedSentence(sentence, self.words[low:high], vector, self.noun_phrases[low:high])


class StoredSentences(Sequence[Sentence]):
    """JSON Lines, parsed one at a time: a query needs a handful of a pool's sentences."""

    def __init__(self, stored: bytes) -> None:
        self._lines = stored.splitlines()

    @staticmethod
    def serialise(sentences: Sequence[Sentence]) -> bytes:
        records = (
            {"text": s.text, "offsets": s.offsets, "pos": s.pos}
            | {
                key: [(span.start, span.end, span.type) for span in getattr(s, key)]
                for key in ("entities", "constituents")
            }
            for s in sentences
        )
        return "".join(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records).encode()

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, position: Any) -> Any:
        record = json.loads(self._lines[position])
        entities, constituents = (tuple(Span(*span) for span in record[key]) for key in ("entities", "constituents"))
        offsets = tuple(map(tuple, record["offsets"]))
        return Sentence(record["text"], offsets, entities, pos=tuple(record["pos"]), constituents=constituents)
