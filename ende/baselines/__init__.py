"""CDAP and the metric-learning methods: one encoder, one training loop, a head for each. Imports no torch."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ende.baselines.settings import METHODS, Inference, ModelSettings
from ende.errors import EndeError

if TYPE_CHECKING:
    from ende.baselines.model import Baseline


def load_method(
    name: str, model_dir: str | Path | None = None, device: str = "auto", inference: Inference | None = None
) -> Baseline:
    """A `Method` from the folder that `ende cdap train` wrote. Without one, the token methods use BERT as it comes."""
    if name not in METHODS:
        raise EndeError(f"There is no baseline {name!r}. Choose from {', '.join(METHODS)}.")
    if model_dir is None and name == "cdap":
        raise EndeError("cdap needs a trained model. Make one with `ende cdap train`, and give its folder as --model.")
    from ende.baselines.checkpoint import Checkpoint
    from ende.baselines.model import Baseline

    checkpoint = None if model_dir is None else Checkpoint(Path(model_dir))
    settings = ModelSettings(method=name) if checkpoint is None else checkpoint.recipe().model
    if settings.method != name and (settings.method, name) != ("structshot", "nnshot"):  # these two train alike
        raise EndeError(f"{model_dir} holds a {settings.method} model, not {name}. Use --method {settings.method}.")
    model = Baseline(replace(settings, method=name, inference=inference or settings.inference), device)
    if checkpoint is not None:
        checkpoint.load_best(model)
    return model.for_inference()
