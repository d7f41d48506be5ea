import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ende.baselines import load_method
from ende.baselines.settings import METHODS, Inference
from ende.cli.commands.score import refuse_failures
from ende.cli.options import JsonOption, named_types, with_settings
from ende.console import note, track
from ende.data.formats import ReadOptions, read_annotated
from ende.data.types import Document
from ende.errors import EndeError
from ende.method import Method
from ende.settings import BuildSettings, RunSettings

if TYPE_CHECKING:
    from ende.evaluation.protocol import Trial
    from ende.evaluation.summary import TrialSummary

DEFAULT_DRAWS = 10
_NAMES = ", ".join(("ende", *METHODS))


@with_settings()
def evaluate(
    build: BuildSettings,
    run: RunSettings,
    reading: ReadOptions,
    train: Annotated[list[Path] | None, typer.Option(help="The annotated pool. May be repeated.")] = None,
    test: Annotated[Path | None, typer.Option(help="The annotated records to score on.")] = None,
    folds: Annotated[int | None, typer.Option(min=2, help="Cross-validate on --train, in place of --test.")] = None,
    episodes: Annotated[Path | None, typer.Option(help="An episode file, in place of --train and --test.")] = None,
    shots: Annotated[
        int | None, typer.Option(min=0, help="Draw K mentions of each type; 0 gives only their names. Default: all.")
    ] = None,
    runs: Annotated[
        int | None, typer.Option(min=1, help="Default: 10 draws, 1 run without --shots or with --folds, all episodes.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Trial i has this seed plus i.")] = 0,
    limit: Annotated[int | None, typer.Option(min=1, help="Score each trial on its own N test sentences.")] = None,
    method: Annotated[
        list[str] | None, typer.Option(metavar="NAME[=DIR]", help=f"{_NAMES}. Repeat it to compare. Default: ende.")
    ] = None,
    inference: Annotated[Inference | None, typer.Option(help="CDAP's inference rule. Default: the model's.")] = None,
    labels: Annotated[Path | None, typer.Option(help="Descriptions of the types, for ende.")] = None,
    unlabelled: Annotated[Path | None, typer.Option(help="Text without labels for ende to learn from.")] = None,
    report: Annotated[Path | None, typer.Option(help="Draw the first method's errors in this HTML file.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure methods on a whole pool, on k-shot draws from it, or on episodes."""
    from ende.data.episodes import read_episodes
    from ende.data.labels import describe
    from ende.evaluation.protocol import episode_trials, run_trial
    from ende.evaluation.summary import summarise

    specs = _specs(method or ["ende"])
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise EndeError(f"{report}: a report is a web page. Give --report a name that ends in .html.")
    if episodes:
        if train or test or folds or shots is not None:
            raise EndeError(
                "Episodes bring their own support and test sets. Drop --train, --test, --folds and --shots."
            )
        read = read_episodes(episodes)[:runs]
        trials, pooled = episode_trials(read, seed, limit), read[0].pooled
    else:
        trials, pooled = _trials(train, test, folds, shots, runs, seed, limit, reading), False

    named = named_types(None, labels)
    if shots == 0:
        if any(name != "ende" for name, _ in specs.values()):
            raise EndeError("The baselines need examples. Give --shots 1 or more.")
        types = {entity.type for document in read_annotated(train or (), reading) for entity in document.entities}
        named = dict.fromkeys(types, "") | describe(types, named or {})

    def load(name: str, folder: str) -> Method:
        if name != "ende":
            return load_method(name, folder or (run.model if run_model_is_folder else None), run.device, inference)
        from ende.evaluation.ende_method import EndeMethod

        model = folder or (None if run_model_is_folder else run.model)
        return EndeMethod(build, replace(run, model=model), labels=named, unlabelled=unlabelled)

    run_model_is_folder = any(name != "ende" and not folder for name, folder in specs.values())
    methods = {label: load(*spec) for label, spec in specs.items()}
    reported = trials[: len(trials) if episodes else folds or 1] if report else []
    predicted: list[Document] = []
    summaries: dict[str, TrialSummary] = {}
    for label, each in methods.items():
        results = []
        for i, trial in enumerate(track(trials, "Trials", len(trials))):
            results.append(run_trial(each, trial, predicted if not summaries and i < len(reported) else None))
            if not episodes:
                note(f"{label}, trial {i + 1} of {len(trials)}: F1 {100 * results[-1].scores.f1:.2f}")
        summaries[label] = summarise(results, pooled)
    _show(summaries, as_json)
    if report:
        from ende.display.report import write_report

        write_report(predicted, [document for trial in reported for document in trial.test], report)
        note(f"Wrote {report}.")
    failed = sum((Counter(summary.failed) for summary in summaries.values()), Counter[str]())
    refuse_failures(failed, sum(summary.records for summary in summaries.values()))


def _specs(methods: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Each method's name and its own model, if any, under its label: the name, or as typed where that is not enough."""
    typed = [label for given in methods for label in ([given] if "=" in given else given.split(","))]
    names = Counter(label.partition("=")[0] for label in typed)
    specs = {}
    for label in typed:
        name, _, folder = label.partition("=")
        if name not in ("ende", *METHODS):
            raise EndeError(f"There is no method {name!r}. Choose from {_NAMES}.")
        if label in specs:
            raise EndeError(f"--method {label} is given twice. Give it once.")
        specs[name if names[name] == 1 else label] = name, folder and str(Path(folder).expanduser())
    return specs


def _trials(
    train: list[Path] | None,
    test: Path | None,
    folds: int | None,
    shots: int | None,
    runs: int | None,
    seed: int,
    limit: int | None,
    reading: ReadOptions,
) -> list[Trial]:
    from ende.evaluation.protocol import draw_trial, fold_trials

    if not train or (test is None) == (folds is None):
        raise EndeError("Give --train with either --test or --folds, or else --episodes.")
    pool = read_annotated(train, reading)
    if not any(document.entities for document in pool):
        raise EndeError(f"{', '.join(map(str, train))}: no entities to learn from. Give an annotated pool.")
    if folds:
        return [trial for i in range(runs or 1) for trial in fold_trials(pool, folds, shots, seed + i * folds, limit)]
    gold = read_annotated(test or (), reading)
    return [draw_trial(pool, gold, shots, seed + i, limit) for i in range(runs or (DEFAULT_DRAWS if shots else 1))]


def _show(summaries: Mapping[str, TrialSummary], as_json: bool) -> None:
    from ende.evaluation.summary import compare
    from ende.evaluation.tables import print_comparison, print_scores

    (name, first), *others = summaries.items()
    if as_json:
        rest = {label: asdict(other) | {"difference": asdict(compare(other, first))} for label, other in others}
        print(json.dumps({"method": name, **asdict(first), "others": rest}))
    else:
        for label, summary in summaries.items():
            print_scores(summary, f"{label}, {len(summary.runs)} trial{'s' if len(summary.runs) > 1 else ''}")
            print()
        if others:
            print_comparison(summaries)
    if first.seen_sentences:
        note(
            f"warning: test sentences that are also in their trial's pool, and so flatter the scores: "
            f"{first.seen_sentences:,}"
        )


def register(app: typer.Typer) -> None:
    app.command()(evaluate)
