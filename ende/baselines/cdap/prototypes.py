"""Adaptive prototypes: every query gets its own for each class (eqs. 4 to 6 and 12 to 15)."""

from collections.abc import Callable

import torch
from torch import Tensor

from ende.baselines.cdap.candidates import O_CLASSES
from ende.baselines.head import closeness

PRODUCT_ELEMENTS = 2**18  # 1 MB of [queries, support, width] at a time stays in a CPU's cache
WEIGHT_ELEMENTS = 2**22  # bounds [queries, classes, support], and with it memory

Affinity = Callable[[Tensor, Tensor], Tensor]


def dot(queries: Tensor, support: Tensor) -> Tensor:
    return queries @ support.T


def tanh_sum(queries: Tensor, support: Tensor) -> Tensor:
    """The span network's attention score, against [support, width] or each query's own [queries, support, width]."""
    # tanh(x) = 2 sigmoid(2x) - 1, and torch's sigmoid is the faster on a CPU.
    doubled = 2 * queries[:, None]
    rows = max(1, PRODUCT_ELEMENTS // support.numel()) if support.dim() == 2 and support.is_cpu else len(queries)
    return 2 * torch.cat([(block * support).sigmoid_().sum(-1) for block in doubled.split(rows)]) - queries.shape[1]


def uniform(queries: Tensor, support: Tensor) -> Tensor:
    """Makes every prototype a plain mean."""
    return queries.new_zeros(len(queries), support.shape[-2])


def attend(scores: Tensor, support: Tensor, groups: Tensor) -> Tensor:
    """Phi for all groups at once: [queries, support] and a mask [groups, support] give [queries, groups, width].

    An empty group's prototype is the origin.
    """
    outside = torch.where(groups, 0.0, torch.finfo(scores.dtype).min)
    return (scores[:, None] + outside).softmax(-1) @ support * groups.any(1, keepdim=True)


def token_logits(queries: Tensor, support: Tensor, classes: Tensor) -> Tensor:
    """Eqs. 4 to 6, before the softmax."""
    blocks = queries.split(max(1, WEIGHT_ELEMENTS // classes.numel()))
    return torch.cat([closeness(block, attend(dot(block, support), support, classes)) for block in blocks])


def span_logits(queries: Tensor, support: Tensor, groups: Tensor, affinity: Affinity = tanh_sum) -> Tensor:
    """Eqs. 12 to 15, before the softmax. O sub-classes without a span in the support set take no part."""
    present = groups[:O_CLASSES].any(1)[None]
    logits = []
    for block in queries.split(max(1, WEIGHT_ELEMENTS // groups.numel())):
        prototypes = attend(affinity(block, support), support, groups)
        sub_classes, entities = prototypes[:, :O_CLASSES], prototypes[:, O_CLASSES:]
        other = attend(affinity(block, sub_classes), sub_classes, present)
        logits.append(closeness(block, torch.cat([other, entities], 1)))
    return torch.cat(logits)
