"""What an index says about itself."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ende.proposer.candidates import LEAST_WIDTH
from ende.proposer.classes import TypeSet
from ende.proposer.long_spans import LongSpans
from ende.settings import BuildSettings

FORMAT, VERSION = "ende-index", 2


@dataclass(frozen=True)
class Manifest:
    settings: BuildSettings
    labels: dict[str, str]  # each type with its description; their order numbers them
    views: list[str] = field(default_factory=list)  # none if the pool has no mention
    views_trained_on: int = 0  # sentences
    max_width: int = LEAST_WIDTH
    long_spans: LongSpans = field(default_factory=LongSpans)
    nested: bool = False
    evidence_weights: list[float] = field(default_factory=list)
    combinations: list[TypeSet] = field(default_factory=list)  # of types that the pool gives to one span
    without_examples: list[str] = field(default_factory=list)
    general: str | None = None  # a digest of the general model's weights
    revisions: dict[str, str | None] = field(default_factory=dict)  # each hub model's commit
    judge: str | None = None  # which judge and prompt judge.safetensors was calibrated for
    first_fingerprint: str | None = None  # kept by a migration, so that the jobs begun with the old index resume
    version: int = VERSION
    files: dict[str, str] = field(default_factory=dict)  # each with its SHA-256

    @property
    def fingerprint(self) -> str:
        return self.first_fingerprint or _digest(repr(self))


def format_1_fingerprint(stored: Mapping[str, Any]) -> str:
    """As the jobs that were begun with such an index hold it: a digest of the manifest's `repr` in that format."""
    settings = ", ".join(f"{name}={value!r}" for name, value in stored["settings"].items())
    names = "labels", "split_hyphens", "views", "max_width", "nested", "evidence_weights", "judge", "files"
    others = ", ".join(f"{name}={stored[name]!r}" for name in names)
    return _digest(f"Manifest(settings=BuildSettings({settings}), {others})")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
