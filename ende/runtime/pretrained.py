"""The frozen encoders in torch, as they are exported."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoModelForTextEncoding, AutoTokenizer
from transformers.models.auto.modeling_auto import MODEL_FOR_TEXT_ENCODING_MAPPING
from transformers.utils import logging

from ende.runtime.definition import Definition

MAX_PIECES = 512  # t5-base declares no limit, but was trained on 512


@contextmanager
def quiet_loading() -> Iterator[None]:
    """Without reports on the heads that we leave out."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.enable_progress_bar()


def _joined(hidden: Sequence[Tensor], layers: Sequence[int]) -> Tensor:
    return torch.stack([hidden[layer] for layer in layers], dim=2)  # [batch, pieces, layers, width]


class WordModel(nn.Module):
    def __init__(self, encoder: Any, depth: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.layers = [round(depth * 2 / 3), depth]

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        hidden = self.encoder(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
        return _joined(hidden, self.layers)


class SentenceModel(nn.Module):
    """A sentence's vector, and from the same pass the states that the built-in parser reads."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        config = model[0].auto_model.config
        config.output_hidden_states = True
        self.layers = [round(config.num_hidden_layers * sixth / 6) for sixth in (1, 3, 5)]

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        features = self.model({"input_ids": ids, "attention_mask": mask})
        return _joined(features["all_layer_embeddings"], self.layers), features["sentence_embedding"]


def word_model(name: str, revision: str | None = None, layers: int | None = None) -> Definition:
    """With `layers`, those above them are left out."""
    with quiet_loading():
        config = AutoConfig.from_pretrained(name, revision=revision)
        config.num_hidden_layers = min(layers or config.num_hidden_layers, config.num_hidden_layers)
        loader = AutoModelForTextEncoding if type(config) in MODEL_FOR_TEXT_ENCODING_MAPPING else AutoModel
        model = loader.from_pretrained(
            name, revision=revision, config=config, attn_implementation="eager", dtype=torch.float32
        )
        tokenizer = AutoTokenizer.from_pretrained(name, revision=revision, add_prefix_space=True)
    encoder = model.get_encoder() if config.is_encoder_decoder else model
    return Definition(WordModel(encoder, config.num_hidden_layers), example_batch(), tokenizer_metadata(tokenizer))


def sentence_model(name: str, revision: str | None = None) -> Definition:
    from sentence_transformers import SentenceTransformer

    with quiet_loading():
        eager = {"attn_implementation": "eager"}
        model = SentenceTransformer(name, revision=revision, device="cpu", model_kwargs=eager).float()
    return Definition(SentenceModel(model), example_batch(), tokenizer_metadata(model.tokenizer))


def tokenizer_metadata(tokenizer: Any) -> dict[str, Any]:
    return {
        "tokenizer": tokenizer.backend_tokenizer.to_str(),
        "unknown": tokenizer.unk_token_id,
        "window": min(tokenizer.model_max_length, MAX_PIECES),
    }


def example_batch() -> tuple[Tensor, Tensor]:
    ids = torch.tensor([[5, 6, 7, 8], [5, 6, 7, 0]])
    return ids, (ids > 0).long()
