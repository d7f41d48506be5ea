"""The `ende` command. Commands import the heavy libraries only when they run."""

import atexit
import gc
import io
import sys

import typer

from ende.cli.commands import (
    annotate,
    batch,
    build_index,
    cdap,
    convert,
    distil,
    download,
    evaluate,
    extract,
    info,
    prompt,
    report,
    score,
    serve,
    suggest,
)
from ende.console import note
from ende.errors import EndeError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def ende() -> None:
    """Find nested entities from a few annotated sentences."""


for command in (
    annotate,
    build_index,
    extract,
    suggest,
    distil,
    prompt,
    evaluate,
    score,
    info,
    convert,
    report,
    serve,
    batch,
    cdap,
    download,
):
    command.register(app)


def _skip_last_collection() -> None:
    # Triton, which torch loads to export or compile, would print its uncollected objects as leaks.
    if "triton" not in sys.modules:
        gc.freeze()


def main() -> None:
    # Importing torch makes half a million lasting objects. Searching them for cycles, again and again and once more
    # at the exit, would take a quarter of a small build's time.
    gc.set_threshold(200_000)
    atexit.register(_skip_last_collection)
    # Windows would encode redirected output in its local code page, which lacks most letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    try:
        app()
    except EndeError as error:
        note(f"ende: {error}")
        sys.exit(1)
    except OSError as error:
        note(f"ende: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
        sys.exit(1)
