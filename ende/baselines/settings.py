"""What a baseline is, and how it is trained. The command line makes a flag of each field."""

# ruff: noqa: RUF009 (`_setting` returns a `field`)

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from ende.errors import EndeError
from ende.settings import flag

BaselineName = Literal["cdap", "proto", "nnshot", "structshot"]
METHODS: tuple[BaselineName, ...] = get_args(BaselineName)
Inference = Literal["consistent", "span", "token", "intersection", "union", "none"]
Consistency = Literal["bidirectional", "st", "ts", "mse", "kl", "cos", "js"]


def _setting(default: Any, help: str, panel: str, least: float | None = None) -> Any:
    return field(default=default, metadata={"help": help, "panel": panel, "least": least})


class _Bounded:
    def __post_init__(self) -> None:
        for name, setting in vars(type(self))["__dataclass_fields__"].items():
            value, least = getattr(self, name), setting.metadata["least"]
            if value is not None and least is not None and not value >= least:
                raise EndeError(f"{flag(name)} must be at least {least}, not {value}.")


@dataclass(frozen=True)
class ModelSettings(_Bounded):
    method: BaselineName = _setting("cdap", "The head on the encoder.", "Model")
    encoder: str = _setting("google-bert/bert-base-uncased", "A BERT or RoBERTa model, by name or folder.", "Model")
    frozen_layers: int = _setting(1, "Lower layers that stay as they are. 0 trains the embeddings too.", "Model", 0)
    max_width: int = _setting(8, "The longest span that can be found, in words.", "CDAP", 1)
    o_spans: int = _setting(20, "The most O spans of a sentence in a training step.", "CDAP", 1)
    span_dropout: float = _setting(0.1, "Dropout on the encoder's output, for spans.", "CDAP", 0)
    token_weight: float = _setting(0.1, "Lambda, the token loss's weight.", "CDAP", 0)
    span_weight: float = _setting(1.0, "Beta, the span loss's weight. At 0 the token network answers.", "CDAP", 0)
    consistency_weight: float = _setting(0.05, "Gamma, the consistent loss's weight.", "CDAP", 0)
    consistency: Consistency = _setting("bidirectional", "The consistent loss (Table 9).", "CDAP")
    temperature: float = _setting(0.5, "T of the consistent loss.", "CDAP", 0.001)
    inference: Inference = _setting("consistent", "The inference rule (Table 8); none keeps all spans.", "CDAP")
    penalty: float = _setting(0.2, "Delta, the cost of each inconsistent token.", "CDAP", 0)
    divide_o: bool = _setting(True, "Three O sub-classes.", "CDAP")
    adaptive: bool = _setting(True, "Adaptive span prototypes, in place of means.", "CDAP")
    cross_attention: bool = _setting(True, "Cross-attention between support and query spans.", "CDAP")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.span_dropout >= 1:
            raise EndeError(f"--span-dropout must be below 1, not {self.span_dropout}.")


@dataclass(frozen=True)
class TrainSettings(_Bounded):
    seed: int = _setting(0, "One seed gives one model.", "Training")
    steps: int = _setting(600, "The most steps; 0 leaves it to --epochs.", "Training", 0)
    epochs: int = _setting(10, "The most passes over the episodes.", "Training", 1)
    queries: int = _setting(10, "The most query sentences in a step.", "Training", 1)
    encoder_rate: float = _setting(2e-5, "The encoder's peak learning rate.", "Training", 0)
    head_rate: float = _setting(3e-4, "The heads' peak learning rate.", "Training", 0)
    warmup: int = _setting(30, "Steps of linear warm-up, before linear decay.", "Training", 0)
    validate_every: int = _setting(600, "Steps between validations, at which training can resume.", "Training", 1)
    valid_episodes: int = _setting(30, "The most episodes in a validation.", "Training", 1)
    patience: int = _setting(3, "Stop after this many validations without a gain.", "Training", 1)
    ways: int = _setting(5, "N, the types in an episode.", "Sampling from a corpus", 1)
    shots: int = _setting(5, "K: each type gets from K to 2K mentions.", "Sampling from a corpus", 1)
    episodes: int = _setting(500, "Episodes to sample from each corpus.", "Sampling from a corpus", 1)


# The authors' schedule, made for a GPU.
PAPER_PRESET: dict[str, Any] = {
    "frozen_layers": 0,
    "o_spans": 10,
    "span_dropout": 0.5,
    "penalty": 0.02,
    "steps": 0,
    "queries": 1,
    "encoder_rate": 3e-5,
    "head_rate": 1e-4,
    "warmup": 1000,
    "validate_every": 2000,
    "valid_episodes": 1000,
    "patience": 10,
}
