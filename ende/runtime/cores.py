"""One batch on each core.

Threads that share one batch meet after every operation, so that is kept for when there is only one. A batch for each
thread doubles the rate, and does not collapse on a busy machine.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from itertools import chain, islice
from typing import Any

from threadpoolctl import ThreadpoolController


def usable_cores() -> int:
    """OMP_NUM_THREADS holds for ende as it does for torch and FAISS. Ray and Slurm users set it."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel[T, R](work: Callable[[T], R], items: Sequence[T], device: str = "cpu") -> Iterator[R]:
    """`map`, for work that leaves the interpreter free. The caller reads one result while the next are made."""
    threads = min(usable_cores(), len(items)) if device == "cpu" else 1  # a GPU is filled by one batch
    if threads <= 1:
        yield from map(work, items)
        return
    # No thread outlives the call, so a program may fork afterwards, as spaCy's `n_process` does.
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, items)


def one_ahead[T, R](work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map`, with the next result made while the caller uses the last. `items` is read in the caller's thread."""
    items = iter(items)
    first = list(islice(items, 2 if usable_cores() > 1 else 1))
    if len(first) < 2:
        yield from map(work, chain(first, items))
        return
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(work, first[0])
        for item in chain(first[1:], items):
            done, waiting = waiting, pool.submit(work, item)
            yield done.result()
        yield waiting.result()


def without_blas_threads() -> AbstractContextManager[Any]:
    """After each small product, the threads of numpy's and scipy's OpenBLAS spin, and take cores from the models."""
    return _openblas("scipy.optimize" in sys.modules).limit(limits=1)


@cache
def _openblas(with_scipy: bool) -> ThreadpoolController:
    """Searching the loaded libraries takes longer than a sentence does, and scipy brings one of its own."""
    return ThreadpoolController().select(prefix="libscipy_openblas")
