"""`ende download`: all that later commands would fetch, for a machine that will be offline."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ende.cli import options
from ende.console import note
from ende.data.types import Sentence, Span
from ende.settings import BuildSettings, RunSettings

_OF_MODELS = {"backend", "model", "device"}


@options.with_settings(without={"seed", *RunSettings().keywords()} - _OF_MODELS)
def download(
    build: BuildSettings,
    run: RunSettings,
    index: Annotated[Path | None, typer.Option(help="Fetch this index's models, in its revisions.")] = None,
) -> None:
    """Fetch the models and prepare them, so that ende then works offline. Prints their names."""
    from ende.encoding.encoder import Encoder
    from ende.index import folder
    from ende.index.tables import TAUGHT
    from ende.judge.judge import DEFAULT_MODEL
    from ende.judge.likelihood import AnswerScorer
    from ende.retriever.inputs import mentions_of
    from ende.runtime.devices import pick_device
    from ende.runtime.downloads import revision_of

    manifest = folder.load(index).manifest if index else None
    settings, pinned = (manifest.settings, manifest.revisions) if manifest else (build, {})
    settings, device = settings.resolved(), pick_device(run.device)
    if settings.syntax == "stanza":
        note("stanza's own models are not fetched here. Use `stanza.download` for them.")
        settings = replace(settings, syntax="none")

    # Using each model once fetches just the files that it needs.
    encoder = Encoder(settings, device, pinned=pinned)
    mentions_of(encoder.encode([Sentence.from_tokens(["Oslo"], [Span(0, 1, "location")])]), encoder.general)
    if encoder.general:
        encoder.general.encode_names({"location": ""})
    revisions = dict(encoder.revisions)
    if run.backend == "t5" and not (manifest and TAUGHT in manifest.files):  # a student has no judge
        judge = run.model or DEFAULT_MODEL
        revisions[judge] = revision_of(judge, pinned.get(judge))
        AnswerScorer(judge, ["location"], device, revisions[judge])
    elif run.backend == "generate":
        from ende.backends import generate
        from ende.backends.language_model import LanguageModel

        writer = run.model or generate.DEFAULT_MODEL
        LanguageModel(writer, replace(run, max_tokens=1)).complete(["Oslo"])
        revisions.setdefault(writer, revision_of(writer))
    for name, revision in revisions.items():
        print(f"{name}@{revision}" if revision else name)


def register(app: typer.Typer) -> None:
    app.command()(download)
