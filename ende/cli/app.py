"""The `ende` command. Commands import the heavy libraries only when they run."""

import importlib
import pkgutil
import sys

import typer

from ende.cli import commands
from ende.console import note
from ende.errors import EndeError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def ende() -> None:
    """Find nested entities from a few annotated sentences."""


for module in pkgutil.iter_modules(commands.__path__):
    importlib.import_module(f"{commands.__name__}.{module.name}").register(app)


def main() -> None:
    try:
        app()
    except EndeError as error:
        note(f"ende: {error}")
        sys.exit(1)
    except OSError as error:
        note(f"ende: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
        sys.exit(1)
