"""BERT (eq. 1) with frozen lower layers, run on sentences packed side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from ende.data.types import Sentence
from ende.errors import EndeError
from ende.runtime.batching import chunks
from ende.runtime.devices import fast_dtype
from ende.runtime.downloads import unusable
from ende.runtime.pretrained import quiet_loading

WINDOW = 510  # pieces between [CLS] and [SEP]; a longer sentence takes several windows
MAX_WORD_PIECES = 20
ROW_PIECES = 64  # wide enough to waste little on padding, narrow enough to keep attention cheap
BATCH_PIECES = 4096
CACHED_SENTENCES = 30_000  # about 1.5 GB at 33 pieces each

Window = tuple[int, ...]


@dataclass(frozen=True)
class Encoded:
    """Sentences end to end: words and pieces are numbered through all of them."""

    sentences: Sequence[Sentence]
    states: Tensor  # [pieces, width]
    sizes: Tensor  # [words]: the pieces in each

    @property
    def first(self) -> Tensor:
        return self.sizes.cumsum(0) - self.sizes

    @property
    def last(self) -> Tensor:
        return self.sizes.cumsum(0) - 1

    @property
    def lengths(self) -> list[int]:
        return [len(sentence) for sentence in self.sentences]

    def labels(self, types: Sequence[str]) -> Tensor:
        """Each word's class: 0 for O, else 1 + the place in `types` of its innermost entity's type."""
        labels = []
        for sentence in self.sentences:
            own = [0] * len(sentence)
            for entity in sorted(sentence.entities, key=lambda entity: entity.start - entity.end):
                if entity.type in types:
                    own[entity.start : entity.end] = [types.index(entity.type) + 1] * (entity.end - entity.start)
            labels += own
        return torch.tensor(labels, device=self.states.device)


class BertEncoder(nn.Module):
    def __init__(self, name: str, frozen: int, device: str) -> None:
        super().__init__()
        bert, self.tokenizer = _load(name)
        depth = len(bert.encoder.layer)
        if frozen >= depth:
            raise EndeError(f"{name} has {depth} layers, so --frozen-layers must be below that, not {frozen}.")
        self.width: int = bert.config.hidden_size
        self.device, self.dtype = device, fast_dtype(device)
        self.embeddings = bert.embeddings.requires_grad_(frozen == 0)
        self.lower = bert.encoder.layer[:frozen].requires_grad_(False)
        self.upper = bert.encoder.layer[frozen:]
        self.cache: dict[Window, Tensor] | None = None  # the frozen layers' states, which training meets often
        self.lower_precision(self.lower)

    def lower_precision(self, layers: nn.Module) -> None:
        """Spares autocast from converting, at every call, weights that no longer change."""
        for module in layers.modules():
            if isinstance(module, nn.Linear):
                module.to(self.dtype)

    def train(self, mode: bool = True) -> BertEncoder:
        super().train(mode and not self.lower)
        self.upper.train(mode)
        return self

    def forward(self, sentences: Sequence[Sentence]) -> Encoded:
        words = [word for sentence in sentences for word in sentence.tokens]
        encodings = self.tokenizer.backend_tokenizer.encode_batch(words, add_special_tokens=False)
        pieces = [word.ids[:MAX_WORD_PIECES] or [self.tokenizer.unk_token_id] for word in encodings]
        windows = [
            (self.tokenizer.cls_token_id, *window, self.tokenizer.sep_token_id)
            for sentence, end in zip(sentences, accumulate(map(len, sentences)), strict=True)
            for window in chunks((piece for word in pieces[end - len(sentence) : end] for piece in word), WINDOW)
        ]
        with torch.autocast(self.device.partition(":")[0], self.dtype, enabled=self.dtype != torch.float32):
            states = _run_packed(self.upper, self._lower_states(windows))
        sizes = torch.tensor([len(word) for word in pieces], device=self.device)
        return Encoded(sentences, torch.cat([window[1:-1] for window in states]).float(), sizes)

    def _lower_states(self, windows: Sequence[Window]) -> list[Tensor]:
        cache = self.cache if self.cache is not None and self.lower else {}
        new = [window for window in dict.fromkeys(windows) if window not in cache]
        embedded = [self.embeddings(input_ids=torch.tensor([window], device=self.device))[0] for window in new]
        fresh = {w: states.to(self.dtype) for w, states in zip(new, _run_packed(self.lower, embedded), strict=True)}
        if len(cache) < CACHED_SENTENCES:
            cache.update(fresh)
        return [fresh[window] if window in fresh else cache[window] for window in windows]


def _load(name: str) -> tuple[Any, Any]:
    try:
        with quiet_loading():
            bert = AutoModel.from_pretrained(name, attn_implementation="sdpa", dtype=torch.float32)
            tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True, split_special_tokens=True)
    except (OSError, ValueError) as error:
        raise unusable(name, error, "Give a BERT model's name or folder.") from error
    if bert.config.model_type not in ("bert", "roberta", "xlm-roberta", "camembert"):
        raise EndeError(f"{name} is a {bert.config.model_type} model. The baselines need a BERT or RoBERTa encoder.")
    tokenizer.backend_tokenizer.no_padding()
    tokenizer.backend_tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is text
    return bert, tokenizer


def _run_packed(layers: nn.ModuleList, windows: Sequence[Tensor]) -> Sequence[Tensor]:
    """Short windows share a row, and a mask keeps each from seeing the others."""
    if not windows or not layers:
        return windows
    lengths = [len(window) for window in windows]
    width = max(ROW_PIECES, *lengths)
    filled: list[int] = []
    starts = [0] * len(windows)
    for i in sorted(range(len(windows)), key=lambda i: -lengths[i]):
        row = next((row for row, used in enumerate(filled) if used + lengths[i] <= width), len(filled))
        if row == len(filled):
            filled.append(0)
        starts[i] = row * width + filled[row]
        filled[row] += lengths[i]
    joined = torch.cat(list(windows)).float()
    places = torch.tensor([start + j for start, n in zip(starts, lengths, strict=True) for j in range(n)])
    owners = torch.full((len(filled) * width,), -1).index_copy(
        0, places, torch.repeat_interleave(torch.tensor(lengths))
    )
    places, owners = places.to(joined.device), owners.to(joined.device).view(-1, width)
    rows = joined.new_zeros(owners.numel(), joined.shape[1]).index_copy(0, places, joined).view(*owners.shape, -1)
    outputs = []
    for hidden, owner in zip(rows.split(BATCH_PIECES // width), owners.split(BATCH_PIECES // width), strict=True):
        mask = owner[:, None, :, None] == owner[:, None, None, :]
        for layer in layers:
            hidden = layer(hidden, mask)
        outputs.append(hidden)
    return torch.cat(outputs).flatten(0, 1).index_select(0, places).split(lengths)
