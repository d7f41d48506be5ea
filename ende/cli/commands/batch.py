from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ende.cli import options
from ende.cli.commands.extract import finish
from ende.console import note
from ende.data.formats import ReadOptions
from ende.data.types import Document
from ende.settings import DEFAULT_INDEX, RunSettings

if TYPE_CHECKING:
    from ende.jobs.batch import BatchJob

STILL_RUNNING = 3
_flags = options.with_settings(without={"backend", "role", "threshold", "concurrency"}, defaults={"backend": "openai"})
OutOption = Annotated[Path, typer.Option(help="Where `collect` writes the results.")]


@_flags
def submit(
    settings: RunSettings,
    reading: ReadOptions,
    files: options.FilesArgument,
    out: OutOption,
    index: options.IndexOption = DEFAULT_INDEX,
    to: options.ToOption = None,
    batch_size: Annotated[int, typer.Option(min=1, max=50_000, help="The most requests in a batch.")] = 50_000,
) -> None:
    """Send the texts that have no result yet."""
    with _open(options.read_input(None, files, reading, skip=[index, out]), out, to, index, settings) as batch:
        sent = batch.submit(batch_size)
        if batch.held_back:
            note("The account's queue is full. `ende batch collect` sends the rest as these batches end.")
    note(f"{sent:,} requests were submitted. Come back with `ende batch collect` and the same files and flags.")


@_flags
def collect(
    settings: RunSettings,
    reading: ReadOptions,
    files: options.FilesArgument,
    out: OutOption,
    index: options.IndexOption = DEFAULT_INDEX,
    to: options.ToOption = None,
) -> None:
    """Send what had no room in the queue, and write the results at the end. Until then the exit status is 3."""
    with _open(options.read_input(None, files, reading, skip=[index, out]), out, to, index, settings) as batch:
        if not batch.collect():
            note("Not every batch has ended. Run this command again later.")
            raise typer.Exit(STILL_RUNNING)
        summary = batch.job.run(batch)
    if summary.statuses["failed"]:
        note(
            "`ende batch submit` or `ende extract --backend openai`, with the same flags, tries the failed texts anew."
        )
    finish(summary, batch.backend.counts)


@contextmanager
def _open(
    documents: Iterable[Document], out: Path, to: str | None, index: Path, settings: RunSettings
) -> Iterator[BatchJob]:
    from ende.backends.openai import OpenAIBackend
    from ende.extractor import Extractor
    from ende.jobs.batch import BatchJob
    from ende.jobs.identity import run_identity
    from ende.jobs.job import open_job

    extractor = Extractor.load(index, **settings.keywords())
    with open_job(documents, out, to, run_identity(extractor.fingerprint, settings)) as job:
        pipeline = extractor.pipeline
        assert isinstance(pipeline.writer, OpenAIBackend)
        yield BatchJob(job, pipeline.writer, pipeline.segment, pipeline.requests, pipeline.amend)


def register(app: typer.Typer) -> None:
    batch = typer.Typer(no_args_is_help=True, help="Extract through OpenAI's Batch API: half the price, within a day.")
    batch.command()(submit)
    batch.command()(collect)
    app.add_typer(batch, name="batch")
