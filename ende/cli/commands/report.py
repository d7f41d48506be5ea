from pathlib import Path
from typing import Annotated

import typer

from ende.console import note
from ende.errors import EndeError


def report(
    predicted: Annotated[Path, typer.Argument(help="What `ende extract` wrote, or any annotated file.")],
    out: Annotated[Path, typer.Option(help="The HTML file to write.")],
    gold: Annotated[Path | None, typer.Option(help="The right entities of the same records, in order.")] = None,
) -> None:
    """Draw entities in one HTML file. With --gold it also shows scores and errors."""
    from ende.data.formats import read_documents
    from ende.display.report import write_report

    if out.suffix.lower() not in (".html", ".htm"):  # a slip must not replace somebody's annotations
        raise EndeError(f"{out}: a report is a web page. Give --out a name that ends in .html.")
    write_report(list(read_documents(predicted)), list(read_documents(gold)) if gold else None, out)
    note(f"Wrote {out}. Open it in a browser.")


def register(app: typer.Typer) -> None:
    app.command()(report)
