import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ende.cli import options
from ende.cli.commands.convert import as_documents
from ende.data.formats import ReadOptions, read_documents
from ende.settings import DEFAULT_INDEX

if TYPE_CHECKING:
    from ende.index.contents import Index


@options.with_settings()
def info(
    reading: ReadOptions,
    path: Annotated[Path, typer.Argument(help="An index, or an annotated file or folder.")] = DEFAULT_INDEX,
    as_json: options.JsonOption = False,
) -> None:
    """Describe a pool or an index: types, nesting, rare types, conflicts, models and thresholds."""
    from ende.data.summary import render, summarise
    from ende.index import folder

    built = {}
    if path == DEFAULT_INDEX or folder.is_index(path):
        index = folder.load(path)
        built = vars(index.manifest.settings) | {"views": index.manifest.views, "widest_span": index.manifest.max_width}
        built |= {"sentences_labelled_by_its_teacher": len(index.taught)} if index.is_student else {}
        built |= _thresholds(index)
        built["revisions"] = [f"{name}@{commit}" for name, commit in index.manifest.revisions.items() if commit]
        summary = summarise(as_documents(index.pool))
    else:
        summary = summarise(read_documents(path, reading))
    if as_json:
        print(json.dumps(summary | ({"index": built} if built else {}), ensure_ascii=False))
        return
    print(render(summary))
    for name, value in built.items():
        print(f"{name.replace('_', ' ')}: {', '.join(value) if isinstance(value, list) else value}")


def _thresholds(index: Index) -> dict[str, float]:
    """The least score of an entity, by default and with --backend spans."""
    from ende.building.migration import is_outdated
    from ende.judge.fusion import Fusion

    if is_outdated(index):  # it gets new ones when it is first used
        return {}
    without_judge = index.decision
    default = index.table("judge", Fusion) if index.manifest.judge else without_judge
    return {
        "threshold": round(float(default.threshold[0]), 4),
        "threshold_without_judge": round(float(without_judge.threshold[0]), 4),
    }


def register(app: typer.Typer) -> None:
    app.command()(info)
