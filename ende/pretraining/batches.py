"""Examples as tensors: their pieces, the spans to score, and what is known of each."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
import torch
from torch import Tensor

from ende.data.types import Sentence, Span, crosses
from ende.pretraining.corpora import Example
from ende.pretraining.taxonomy import Taxonomy
from ende.runtime.batching import by_length, padded
from ende.runtime.pieces import PieceTokenizer, Window

_BATCH_PIECES = 448
_SPARE_WORDS = 4  # a wide span that shares an edge with a mention is scored if it is at most this much wider
_EVERY_SPAN_UP_TO, _WIDEST = 10, 40  # words
_WIDE_SHARE = 0.06  # of the wider spans are scored, besides those that share an edge with a mention


@dataclass(frozen=True)
class Batch:
    ids: Tensor  # [sentences, pieces]
    mask: Tensor
    piece_rows: Tensor  # [sentences * pieces]: the row of each piece's word; row 0 for a piece of none
    rows: int  # words, with a gap before and after each sentence
    start: Tensor  # [spans]: rows
    end: Tensor
    corpus: Tensor  # [spans]
    gold: Tensor  # [spans]: the type of a labelled mention, or -1
    inner: Tensor  # [spans]: the type of a known name inside a mention, or -1
    noun: Tensor  # [spans]: the noun that describes a mention, or -1
    overlaps: Tensor  # [spans]: whether it shares a word with a mention
    crosses: Tensor  # [spans]: whether it holds one edge of a mention, so that it is surely no entity


@dataclass(frozen=True)
class Batcher:
    corpora: Mapping[str, int]
    types: Mapping[str, int]
    nouns: Mapping[str, int]
    device: str

    @classmethod
    def of(cls, examples: Sequence[Example], taxonomy: Taxonomy, device: str) -> Batcher:
        labels = {span.type for example in examples for span in example.entities + example.inner}
        types = {broader for type_ in labels for broader in taxonomy.lineage(type_)}
        nouns = {span.type for example in examples for span in example.nouns}
        return cls(_numbered({example.corpus for example in examples}), _numbered(types), _numbered(nouns), device)

    def batch(self, items: Sequence[tuple[Example, Window]], rng: np.random.Generator) -> Batch:
        ids, mask = padded([window.ids for _, window in items])
        piece_rows = np.zeros_like(ids)
        columns = []
        origin = 1
        for i, (example, window) in enumerate(items):
            piece_rows[i, : len(window.ids)] = [0 if word is None else origin + word for word in window.words]
            start, end, *known = self._spans(example, rng)
            columns.append((start + origin, end + origin, *known))
            origin += len(example.tokens) + 1
        ids_, mask_, piece_rows_, *spans = (
            torch.from_numpy(array).to(self.device)
            for array in (ids, mask, piece_rows.ravel(), *map(np.concatenate, zip(*columns, strict=True)))
        )
        return Batch(ids_, mask_, piece_rows_, origin, *spans)

    def _spans(self, example: Example, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        start, end = np.triu_indices(len(example.tokens) + 1, k=1)
        mention_start = np.array([entity.start for entity in example.entities], int)[:, None]
        mention_end = np.array([entity.end for entity in example.entities], int)[:, None]
        reaches_out = ((start == mention_start) | (end == mention_end)) & (
            end - start <= mention_end - mention_start + _SPARE_WORDS
        )
        sampled = reaches_out.any(axis=0) | (rng.random(len(start)) < _WIDE_SHARE)
        kept = (end - start <= _EVERY_SPAN_UP_TO) | (sampled & (end - start <= _WIDEST))
        start, end = start[kept], end[kept]

        def numbered(spans: Sequence[Span], numbers: Mapping[str, int]) -> np.ndarray:
            column = np.full(len(start), -1)
            for span in spans:
                column[(start == span.start) & (end == span.end)] = numbers[span.type]
            return column

        overlaps = (start < mention_end) & (mention_start < end)
        crossing = crosses(start, end, mention_start, mention_end)
        return (
            start,
            end,
            np.full(len(start), self.corpora[example.corpus]),
            numbered(example.entities, self.types),
            numbered(example.inner, self.types),
            numbered(example.nouns, self.nouns),
            overlaps.any(axis=0),
            crossing.any(axis=0),
        )


def shuffled_batches(
    examples: Sequence[Example], tokenizer: PieceTokenizer, rng: Random
) -> list[list[tuple[Example, Window]]]:
    """Each of sentences of like length, from all corpora. A sentence that overflows the model's window is left out."""
    windows = tokenizer.windows([Sentence.from_tokens(example.tokens) for example in examples])
    parts = Counter(window.sentence for window in windows)
    items = [(examples[window.sentence], window) for window in windows if parts[window.sentence] == 1]
    rng.shuffle(items)
    batches = by_length([len(window.ids) for _, window in items], _BATCH_PIECES)
    rng.shuffle(batches)
    return [[items[i] for i in batch] for batch in batches]


def _numbered(names: Collection[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(sorted(names))}
