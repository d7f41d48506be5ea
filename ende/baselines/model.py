"""An encoder with a head, as a `Method`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from ende.baselines.cdap.network import Cdap
from ende.baselines.encoder import BertEncoder, Encoded
from ende.baselines.head import Head
from ende.baselines.settings import ModelSettings
from ende.baselines.tokens import NNShot, Proto, StructShot
from ende.data.types import Document, Sentence
from ende.errors import EndeError
from ende.method import Prediction, predict_documents
from ende.runtime.batching import chunks
from ende.runtime.devices import pick_device
from ende.text.splitting import split, splits_hyphens

MAX_SUPPORT_WORDS = 20_000  # every query is compared with all of the support set
QUERY_SENTENCES = 32
_WORD_HEADS: dict[str, Callable[[], Head[Any]]] = {"proto": Proto, "nnshot": NNShot, "structshot": StructShot}


class Baseline(nn.Module):
    def __init__(self, settings: ModelSettings, device: str = "auto") -> None:
        super().__init__()
        self.encoder = BertEncoder(settings.encoder, settings.frozen_layers, pick_device(device))
        self.head: Head[Any] = (
            Cdap(self.encoder.width, settings) if settings.method == "cdap" else _WORD_HEADS[settings.method]()
        )
        self.to(self.encoder.device)

    def learned(self) -> dict[str, Tensor]:
        """The tensors that training changes. The rest come from the pretrained encoder."""
        trained = {name: weight for name, weight in self.named_parameters() if weight.requires_grad}
        return {**trained, **dict(self.head.named_buffers("head"))}

    def for_inference(self) -> Baseline:
        self.encoder.lower_precision(self.encoder.upper)
        return self.eval()

    def loss(self, support: Sequence[Document], query: Sequence[Document]) -> Tensor:
        known, types = _read_support(support)
        both = self.encoder([*known, *(sentence for document in query for sentence in split(document))])
        words = sum(map(len, known))
        pieces = int(both.sizes[:words].sum())
        memory = self.head.remember(Encoded(known, both.states[:pieces], both.sizes[:words]), types)
        asked = Encoded(both.sentences[len(known) :], both.states[pieces:], both.sizes[words:])
        return self.head.loss(memory, asked, types)

    @torch.no_grad()
    def fit(self, support: Sequence[Document], seed: int = 0) -> Fitted:
        """Encodes the support set, once. Nothing is learned from it, so `seed` plays no part."""
        sentences, types = _read_support(support)
        return Fitted(self, self.head.remember(self.encoder(sentences), types), types, splits_hyphens(support))


@dataclass(frozen=True)
class Fitted:
    model: Baseline
    memory: Any
    types: list[str]
    split_hyphens: bool

    def extract_all(self, documents: Iterable[Document]) -> Iterator[Document]:
        return predict_documents(documents, partial(split, split_hyphens=self.split_hyphens), self._predict)

    def _predict(self, sentences: Iterable[Sentence]) -> Iterator[Prediction]:
        for batch in chunks(sentences, QUERY_SENTENCES):
            with torch.no_grad():
                predictions = self.model.head.predict(self.memory, self.model.encoder(batch), self.types)
            for sentence, spans in zip(batch, predictions, strict=True):
                yield Prediction(tuple(map(sentence.in_characters, spans)))


def _read_support(support: Sequence[Document]) -> tuple[list[Sentence], list[str]]:
    hyphens = splits_hyphens(support)
    sentences = [sentence for document in support for sentence in split(document, hyphens)]
    types = sorted({entity.type for sentence in sentences for entity in sentence.entities})
    if not types:
        raise EndeError("The support set has no entities. Give sentences with at least one mention of each type.")
    if (words := sum(map(len, sentences))) > MAX_SUPPORT_WORDS:
        raise EndeError(
            f"The support set has {words:,} words, and the baselines take at most {MAX_SUPPORT_WORDS:,}. "
            "Give a smaller pool, or draw one with `ende evaluate --shots K`."
        )
    return sentences, types
