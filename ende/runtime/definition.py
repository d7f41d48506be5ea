"""A frozen model before it is exported."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import Tensor, nn


@dataclass(frozen=True)
class Definition:
    """A model in torch, with what is needed to export and to feed it."""

    module: nn.Module
    example: tuple[Tensor, ...]
    metadata: dict[str, Any]  # as JSON; "tokenizer" is a serialised `tokenizers.Tokenizer`
    int8: bool = True
