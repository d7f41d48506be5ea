"""A trained baseline's folder: recipe.json, the best weights, progress.json and, until training ends, its state."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from ende.baselines.settings import ModelSettings, TrainSettings
from ende.errors import EndeError

if TYPE_CHECKING:
    from ende.baselines.model import Baseline


FORMAT = 1  # of the folder's files. The weights of version 0.1.0 do not state it


class _Versioned(BaseModel):
    format: int = FORMAT


class Recipe(_Versioned):
    """All that decides the weights."""

    model: ModelSettings
    training: TrainSettings
    trained_on: list[str]
    validated_on: list[str]
    data_hash: str


class Progress(BaseModel):
    validations: list[tuple[int, float]] = []  # step, F1
    seconds: float = 0
    cpu_seconds: float = 0

    @property
    def step(self) -> int:
        return self.validations[-1][0] if self.validations else 0

    @property
    def best(self) -> tuple[int, float]:
        return max(self.validations, key=lambda validation: validation[1])


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._recipe, self._progress = folder / "recipe.json", folder / "progress.json"
        self._best, self._state = folder / "weights.safetensors", folder / "resume.safetensors"

    def recipe(self) -> Recipe:
        if not self._recipe.is_file():
            raise EndeError(f"{self.folder} is not a trained model. Give a folder that `ende cdap train` wrote.")
        with _reading(self._recipe):
            stored = self._recipe.read_bytes()
            if (version := _Versioned.model_validate_json(stored).format) > FORMAT:
                raise EndeError(
                    f"{self.folder}: this model has format {version}, and ende reads up to {FORMAT}. Upgrade ende."
                )
            return Recipe.model_validate_json(stored)

    @property
    def is_claimed(self) -> bool:
        return self._recipe.exists()

    def claim(self, recipe: Recipe) -> Progress | None:
        """Takes an empty folder, or one of the same recipe. Gives the outcome if that training has already ended."""
        if not self.is_claimed:
            if self.folder.exists() and any(self.folder.iterdir()):
                raise EndeError(f"{self.folder} holds other files. Give --out a new or empty folder.")
            self.folder.mkdir(parents=True, exist_ok=True)
            self._recipe.write_text(recipe.model_dump_json(indent=2), encoding="utf-8")
        elif self.recipe() != recipe:
            raise EndeError(
                f"{self.folder} was trained with other data or settings, which {self._recipe} lists. "
                "Repeat those to resume, or give --out another folder."
            )
        if not self._progress.exists():
            return None
        with _reading(self._progress):
            return Progress.model_validate_json(self._progress.read_bytes())

    def load_best(self, model: Baseline) -> None:
        if not self._best.exists():
            raise EndeError(f"{self.folder} has no weights yet. Run its `ende cdap train` command again to resume.")
        with _reading(self._best):
            _restore(model, load_file(self._best))

    def save(self, model: Baseline, optimiser: torch.optim.Optimizer, progress: Progress) -> None:
        weights = model.learned()
        if progress.best[0] == progress.step:
            _write(self._best, weights, progress)
        state = optimiser.state_dict()["state"]
        moments = {f"optimiser/{i}/{name}": value for i in state for name, value in state[i].items()}
        _write(self._state, weights | moments, progress)

    def resume(self, model: Baseline, optimiser: torch.optim.Optimizer) -> Progress:
        if not self._state.exists():
            return Progress()
        with _reading(self._state), safe_open(self._state, "pt") as file:
            tensors = load_file(self._state)
            _restore(model, tensors)
            state: dict[int, dict[str, Tensor]] = defaultdict(dict)
            for key, value in tensors.items():
                if key.startswith("optimiser/"):
                    _, i, name = key.split("/")
                    state[int(i)][name] = value.clone()
            optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
            return Progress.model_validate_json(file.metadata()["progress"])

    def finish(self, progress: Progress) -> None:
        self._progress.write_text(progress.model_dump_json(), encoding="utf-8")
        self._state.unlink()


@torch.no_grad()
def _restore(model: Baseline, tensors: Mapping[str, Tensor]) -> None:
    for name, weight in model.learned().items():
        weight.copy_(tensors[name])


def _write(path: Path, tensors: Mapping[str, Tensor], progress: Progress) -> None:
    part = path.with_suffix(".part")
    metadata = {"format_version": str(FORMAT), "progress": progress.model_dump_json()}
    save_file({name: value.detach() for name, value in tensors.items()}, part, metadata)
    part.replace(path)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValidationError, SafetensorError, KeyError, RuntimeError) as error:
        raise EndeError(f"{path} is damaged. Train the model again.") from error
