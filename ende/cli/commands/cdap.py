from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ende.baselines.settings import PAPER_PRESET, ModelSettings, TrainSettings
from ende.cli.options import typed_by_user, with_settings
from ende.console import note
from ende.data.formats import ReadOptions

_CHANGED_DEFAULTS = "steps", "validate_every", "penalty"  # since version 0.1.0


@with_settings()
def train(
    context: typer.Context,
    model: ModelSettings,
    training: TrainSettings,
    reading: ReadOptions,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Episode files or annotated corpora.")],
    valid: Annotated[list[Path], typer.Option(help="Episodes or a corpus by which to choose the best weights.")],
    out: Annotated[Path, typer.Option(help="The model's folder. The same command resumes there.")],
    preset: Annotated[
        Literal["fast", "paper"], typer.Option(help="paper is the authors' schedule, for a GPU. Flags override it.")
    ] = "fast",
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
) -> None:
    """Train CDAP, Proto, NNShot or StructShot on episodes."""
    from ende.baselines import training as loop
    from ende.baselines.checkpoint import Checkpoint

    # A folder keeps the defaults that it was begun with, so the same command resumes it after an upgrade too.
    defaults: dict[str, Any] = {}
    if Checkpoint(out).is_claimed:
        begun = Checkpoint(out).recipe()
        stored = vars(begun.model) | vars(begun.training)
        defaults = {name: stored[name] for name in _CHANGED_DEFAULTS}
    if preset == "paper":
        defaults |= PAPER_PRESET

    def untyped(settings: object) -> dict[str, Any]:
        typed = typed_by_user(context, vars(settings))
        return {name: defaults[name] for name in vars(settings) if name in defaults and name not in typed}

    model, training = replace(model, **untyped(model)), replace(training, **untyped(training))
    step, f1 = loop.train(files, valid, out, model, training, device, reading).best
    note(f"{out} holds the weights of step {step}, with validation F1 {100 * f1:.2f}.")


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, help="Train the metric-learning baselines.")
    group.command()(train)
    app.add_typer(group, name="cdap")
