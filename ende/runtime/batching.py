"""Batches that waste little on padding."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import TypeVar

import numpy as np

T = TypeVar("T")


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def by_length(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices of items of like length, holding at most `budget` tokens once padded, and little padding."""
    batch: list[int] = []
    real = 0
    for i in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and ((len(batch) + 1) * lengths[i] > budget or len(batch) * lengths[i] - real > budget / 16):
            yield batch
            batch, real = [], 0
        batch.append(i)
        real += lengths[i]
    if batch:
        yield batch


def by_equal_length(lengths: Sequence[int], budget: int, rng: np.random.Generator | None = None) -> list[list[int]]:
    """Batches that need no padding at all, which spares recurrent layers their masks. `rng` shuffles them."""
    order = range(len(lengths)) if rng is None else rng.permutation(len(lengths)).tolist()
    groups = groupby(sorted(order, key=lengths.__getitem__), key=lengths.__getitem__)
    batches = [batch for length, group in groups for batch in chunks(group, max(1, budget // length))]
    return batches if rng is None else [batches[i] for i in rng.permutation(len(batches))]


def padded(rows: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    """Token ids and their attention mask."""
    mask = np.arange(max(map(len, rows))) < np.array([len(row) for row in rows])[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = [token for row in rows for token in row]
    return ids, mask.astype(np.int64)
