"""What an index says about itself."""

from dataclasses import dataclass, field

from ende.settings import BuildSettings

FORMAT, VERSION = "ende-index", 1


@dataclass(frozen=True)
class Manifest:
    settings: BuildSettings
    labels: dict[str, str]  # each type with its description; their order numbers them
    split_hyphens: bool
    views: list[str]
    max_width: int
    nested: bool
    evidence_weights: list[float]
    judge: str | None = None  # which judge and prompt judge.safetensors was calibrated for
    files: dict[str, str] = field(default_factory=dict)  # each with its SHA-256
