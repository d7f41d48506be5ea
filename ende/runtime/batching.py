"""Batches that waste little on padding."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

import numpy as np


def chunks[T](items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def by_length(lengths: Sequence[int], budget: int) -> list[list[int]]:
    """Indices of items of like length, holding at most `budget` tokens once padded, and little padding.

    The longest come first, so that no core is left alone with a long one at the end.
    """
    batches: list[list[int]] = []
    padding = 0
    for i in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        width = lengths[batches[-1][0]] if batches else 0
        padding += width - lengths[i]
        if not batches or (len(batches[-1]) + 1) * width > budget or padding > budget / 16:
            batches.append([])
            padding = 0
        batches[-1].append(i)
    return batches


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
