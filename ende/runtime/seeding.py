"""Training that one seed decides."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch


@contextmanager
def seeded(seed: int) -> Iterator[np.random.Generator]:
    """With gradients on. The caller's own torch state is left as it was."""
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(seed)
        yield np.random.default_rng(seed)
