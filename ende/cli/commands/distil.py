import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ende.cli import options
from ende.console import note
from ende.data.formats import ReadOptions
from ende.settings import DEFAULT_DISTILLED_SENTENCES, DEFAULT_INDEX, RunSettings

_LOW_AGREEMENT = 0.7


@options.with_settings()
def distil(
    settings: RunSettings,
    reading: ReadOptions,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Texts like those that the student will read, or -.")
    ],
    out: Annotated[Path, typer.Option(help="The student's index folder.")],
    index: options.OptionalIndexOption = None,
    types: options.TypesOption = None,
    labels: options.LabelsOption = None,
    n: Annotated[int, typer.Option("-n", help="How many sentences the teacher labels.")] = DEFAULT_DISTILLED_SENTENCES,
    word_model: Annotated[str | None, typer.Option(help="The student's encoder. Default: MiniLM.")] = None,
    word_layers: Annotated[int | None, typer.Option(min=1, help="How many of its layers are run. Default: 3.")] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Teach a small, quick index with an index and a back end, on a sample of your text."""
    from ende import distillation

    options.check_endpoint_flags(settings)
    documents = options.read_input(None, files, reading, skip=[index or DEFAULT_INDEX, labels, out])
    teacher = options.open_extractor(index, options.named_types(types, labels), settings)
    model = {name: value for name, value in {"word_model": word_model, "word_layers": word_layers}.items() if value}
    student, agreement = distillation.distil(teacher, documents, out, n, **model)
    spent = "".join(f", {name}: {count:,}" for name, count in teacher.counts.items())
    note(f"Built {out}. Sentences from the teacher: {len(student.index.taught):,}{spent}.")
    if as_json:
        print(json.dumps({"agreement": asdict(agreement)}, ensure_ascii=False))
    else:
        print(
            f"Agreement with the teacher on {agreement.records:,} sentences that the student did not train on: "
            f"F1 {100 * agreement.f1:.1f}, precision {100 * agreement.precision:.1f}, "
            f"recall {100 * agreement.recall:.1f}."
        )
    if agreement.f1 < _LOW_AGREEMENT:
        note("That is low. More sentences raise it; `ende score` on annotated text shows whether it matters.")


def register(app: typer.Typer) -> None:
    app.command()(distil)
