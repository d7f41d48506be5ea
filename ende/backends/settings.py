"""What is decided when an index is used. The command line makes a flag of each field."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from ende.errors import EndeError

BackendName = Literal["t5", "spans", "generate", "openai"]
RetrieverName = Literal["ende", "semantic", "bm25", "random"]

_ENDPOINT = "OpenAI-compatible endpoint"
_LEAST = {"k": 0, "context_window": 1, "max_tokens": 1, "concurrency": 1}
_DAY = 86_400
_CONNECTIONS = 1000  # the client's own limit


@dataclass(frozen=True)
class RunSettings:
    backend: BackendName = field(default="t5", metadata={"help": "All but openai run without an endpoint."})
    model: str | None = field(
        default=None, metadata={"help": "A Hugging Face model or folder, or the model's name at the endpoint."}
    )
    k: int | None = field(default=None, metadata={"help": "The most demonstrations in a prompt."})
    threshold: float | None = field(
        default=None, metadata={"help": "The least score of an entity, for t5 and spans. Default: the index's own."}
    )
    retriever: RetrieverName = field(default="ende", metadata={"help": "How demonstrations are chosen."})
    device: str = field(default="auto", metadata={"help": "auto, cpu, cuda or cuda:N."})
    context_window: int | None = field(
        default=None, metadata={"help": "The model's window in tokens. Default: its own, or 4096 for openai."}
    )
    max_tokens: int | None = field(
        default=None, metadata={"help": "The longest reply, for generate and openai. Reasoning counts too."}
    )
    prompts: Path | None = field(default=None, metadata={"help": "A folder of templates that replace ende's own."})
    base_url: str | None = field(
        default=None, metadata={"help": "Default: OPENAI_BASE_URL, or else OpenAI.", "panel": _ENDPOINT}
    )
    api_key_env: str | None = field(
        default=None, metadata={"help": "The name of the variable that holds this endpoint's key.", "panel": _ENDPOINT}
    )
    concurrency: int = field(default=8, metadata={"help": "Requests in flight.", "panel": _ENDPOINT})
    timeout: float = field(default=120, metadata={"help": "Seconds to wait for one reply.", "panel": _ENDPOINT})
    cache: bool = field(default=True, metadata={"help": "Keep replies, and never pay twice.", "panel": _ENDPOINT})

    def __post_init__(self) -> None:
        for name, choices in (("backend", get_args(BackendName)), ("retriever", get_args(RetrieverName))):
            if getattr(self, name) not in choices:
                raise EndeError(f"There is no {name} {getattr(self, name)!r}. Choose from {', '.join(choices)}.")
        for name, least in _LEAST.items():
            if getattr(self, name) is not None and getattr(self, name) < least:
                raise EndeError(f"{flag(name)} must be at least {least}, not {getattr(self, name)}.")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise EndeError(f"--threshold must lie between 0 and 1, not {self.threshold}.")
        if not 0 < self.timeout <= _DAY:
            raise EndeError(f"--timeout must be above 0 and at most {_DAY}, not {self.timeout}.")
        if self.concurrency > _CONNECTIONS:
            raise EndeError(f"--concurrency must be at most {_CONNECTIONS}, not {self.concurrency}.")


def flag(name: str) -> str:
    """A setting's name on the command line."""
    return f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"
