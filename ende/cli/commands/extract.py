import json
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from ende.baselines.settings import BaselineName
from ende.cli import options
from ende.console import note, track
from ende.data.formats import ReadOptions
from ende.data.types import Document
from ende.errors import EndeError
from ende.method import Predictor
from ende.settings import DEFAULT_INDEX, RunSettings

if TYPE_CHECKING:
    from ende.extractor import Extractor
    from ende.jobs.summary import Summary

MethodName = Literal["ende", BaselineName]
_PRICE = "With --dry-run: the price of a million {} tokens."
_RAY = "Work on Ray: a new one on this machine, or the cluster at auto or HOST:PORT."
_RAY_ADDRESS = re.compile(r"auto|local|\S+:\d+|\w+://\S+")


class _WithOptionalAddress(TyperCommand):
    """Typer has no flag whose value may be left out, and the word after --ray may well be a file."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        filled = [
            "--ray=local" if word == "--ray" and not _RAY_ADDRESS.fullmatch(after) else word
            for word, after in pairwise([*args, ""])
        ]
        return super().parse_args(ctx, filled)


@options.with_settings()
def extract(
    settings: RunSettings,
    reading: ReadOptions,
    files: options.FilesArgument = None,
    sentence: options.SentenceOption = None,
    index: options.OptionalIndexOption = None,
    types: options.TypesOption = None,
    labels: options.LabelsOption = None,
    out: Annotated[Path | None, typer.Option(help="Write here. The same command resumes a run that stopped.")] = None,
    to: options.ToOption = None,
    as_json: options.JsonOption = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count requests and tokens, and send nothing.")] = False,
    input_price: Annotated[float | None, typer.Option(min=0, help=_PRICE.format("prompt"))] = None,
    output_price: Annotated[float | None, typer.Option(min=0, help=_PRICE.format("reply"))] = None,
    method: Annotated[MethodName, typer.Option(help="A baseline takes --model and --support, not an index.")] = "ende",
    support: Annotated[Path | None, typer.Option(help="A baseline's annotated examples.")] = None,
    ray: Annotated[str | None, typer.Option(metavar="[ADDRESS]", help=_RAY)] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="With --ray. Default: one for each core or GPU.")] = None,
) -> None:
    """Find the entities in a sentence or in files."""
    from ende.data.formats import write_documents
    from ende.jobs.job import open_job
    from ende.jobs.summary import Summary

    documents = options.read_input(sentence, files, reading, skip=[index or DEFAULT_INDEX, labels, out])
    options.check_endpoint_flags(settings, dry_run)
    if (input_price is not None or output_price is not None) and (not dry_run or None in (input_price, output_price)):
        raise EndeError("For a cost, give --dry-run with both --input-price and --output-price.")
    if (method == "ende") != (support is None) or (method != "ende" and settings.backend == "openai"):
        raise EndeError("--method and --support go together, and take no --backend. ende itself uses --index.")
    if (workers and not ray) or (ray and support):
        raise EndeError("--workers goes with --ray, and --ray with an index, not with a baseline's --method.")
    named = options.named_types(types, labels)
    if named and support:
        raise EndeError("A baseline learns its types from --support. Drop --types and --labels.")
    if dry_run:
        _dry_run(documents, options.open_extractor(index, named, settings), input_price, output_price, as_json)
        return

    predictor, identity = (
        _baseline(method, support, reading, settings) if support else _ende(index, named, settings, ray, workers)
    )
    if out and str(out) != "-" and (out.is_file() or out.is_dir() or not out.exists()):
        with open_job(documents, out, to, identity) as job:
            summary = job.run(predictor)
    else:
        summary = Summary()
        # On one terminal, a bar would be drawn through the records.
        results = summary.watch(predictor.extract_all(documents), None, bar=not sys.stdout.isatty())
        if sentence is not None and sys.stdout.isatty() and not (as_json or to or out):
            _draw(*results)
        else:
            write_documents(results, out or "-", to)
    finish(summary, getattr(predictor, "counts", {}))


def finish(summary: Summary, counts: Mapping[str, int]) -> None:
    note(summary.line(counts))
    if summary.failures:
        raise typer.Exit(1)


def _ende(
    index: Path | None, named: Mapping[str, str] | None, settings: RunSettings, ray: str | None, workers: int | None
) -> tuple[Predictor, dict[str, object]]:
    from ende.building.migration import open_index
    from ende.jobs.identity import run_identity

    if ray:
        from ende.cluster.predictor import RayPredictor

        # Only the workers load the models.
        opened = (
            options.open_extractor(index, named, settings).index
            if named
            else open_index(index or DEFAULT_INDEX, settings)
        )
        spread = RayPredictor(opened, settings, ray, workers)
        return spread, spread.identity
    extractor = options.open_extractor(index, named, settings)
    return extractor, run_identity(extractor.fingerprint, settings)


def _baseline(
    method: str, support: Path, reading: ReadOptions, settings: RunSettings
) -> tuple[Predictor, dict[str, object]]:
    from ende.baselines import load_method
    from ende.data.formats import read_annotated
    from ende.jobs.identity import content_digest

    examples = read_annotated(support, replace(reading, format=None, text_column=None))  # those are the texts'
    predictor = load_method(method, settings.model, settings.device).fit(examples, seed=0)
    model = settings.model and content_digest(Path(settings.model))
    return predictor, {"--method": method, "--model": model, "--support": content_digest(support)}


def _draw(document: Document) -> None:
    from rich.console import Console

    from ende.display.terminal import draw

    Console().print(draw(document))


def _dry_run(
    documents: Iterable[Document],
    extractor: Extractor,
    input_price: float | None,
    output_price: float | None,
    as_json: bool,
) -> None:
    from ende.backends.openai import OpenAIBackend
    from ende.jobs.estimate import estimate

    sentences = (sentence for document in track(documents, "Counting") for sentence in extractor.split(document))
    pipeline = extractor.pipeline
    assert isinstance(pipeline.backend, OpenAIBackend)
    total = estimate(pipeline.backend, pipeline.requests(sentences))
    figures = asdict(total)
    if input_price is not None and output_price is not None:
        figures |= total.costs(input_price, output_price)
    lines = (f"{name.replace('_', ' ')}: {value:,}" for name, value in figures.items())
    print(json.dumps(figures) if as_json else "\n".join(lines))
    note("Nothing was sent. Tokens are estimated, and a reasoning model's thoughts come on top.")


def register(app: typer.Typer) -> None:
    app.command(cls=_WithOptionalAddress)(extract)
