"""One batch on each core.

Sharing a single batch among threads gains a fifth from a second core, as they meet after every operation. A batch for
each thread doubles the rate, and does not collapse on a busy machine.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def usable_cores() -> int:
    """OMP_NUM_THREADS holds for ende as it does for torch and FAISS. Ray and Slurm users set it."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[T], R], items: Sequence[T], device: str = "cpu") -> Iterator[R]:
    """`map`, for work that leaves the interpreter free. The caller reads one result while the next are made."""
    threads = min(usable_cores(), len(items)) if device == "cpu" else 1  # a GPU is filled by one batch
    if threads <= 1:
        yield from map(work, items)
        return
    # No thread outlives the call, so a program may fork afterwards, as spaCy's `n_process` does.
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, items)
