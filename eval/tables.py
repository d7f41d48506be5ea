"""EnDe's F1 tables and curves: python -m eval.tables DATA main|ablations|shots|models

DATA holds genia/, gum/ and wnut17/, each with train, dev and test as JSON Lines. Results are kept in
eval/results/ende.jsonl; delete it to measure afresh.
"""

import statistics
from dataclasses import replace
from pathlib import Path
from typing import Literal

import typer

from eval.experiments import HERE, RESULTS, Cell, Runner, Variant

CORPORA = {"genia": "GENIA", "gum": "GUM", "wnut17": "WNUT17"}
SPANS = Variant(run={"backend": "spans"})
T5_BASE = "google-t5/t5-base"
Table = dict[str, dict[str, Cell]]  # by row, then column


def main_table() -> Table:
    table: Table = {}
    for corpus, name in CORPORA.items():
        few = {f"{shots}-shot": Cell(corpus, shots, 10, 500) for shots in ((5, 10, 20) if corpus == "genia" else (5,))}
        table[name] = few | {"whole pool": Cell(corpus, None, 1, None)}
        table[f"{name}, `spans`"] = {column: replace(cell, variant=SPANS) for column, cell in table[name].items()}
        plain_t5 = Variant({"word_model": T5_BASE}, {"model": T5_BASE})
        table[f"{name}, t5-base"] = {column: Cell(corpus, cell.shots, 3, 200, plain_t5) for column, cell in few.items()}
    return table


def ablations() -> Table:
    variants = {
        "default": Variant(),
        **{f"without the {view} view": Variant(without_view=view) for view in ("semantic", "pos", "tree", "label")},
        "with boundary marks": Variant(run={"prompts": "prompts/marks"}),
        "without demonstrations": Variant(run={"k": 0}),
        "without T5": SPANS,
        "`--syntax none`": Variant({"syntax": "none"}),
        "`--labels`": Variant({"labels": True}),
        "`--unlabelled`": Variant({"unlabelled": True}),
    }
    return {
        # The views are weighed properly by eval.retrieval, on the whole pool.
        row: {CORPORA[c]: Cell(c, 5, 3, 200, variant) for c in (["genia"] if variant.without_view else CORPORA)}
        for row, variant in variants.items()
    }


def shots_curve() -> Table:
    rows = {"t5": Variant(), "spans": SPANS}
    return {
        row: {str(shots): Cell("genia", shots, 3, 200, variant) for shots in (5, 10, 20, 50, 100)}
        for row, variant in rows.items()
    }


def models_curve() -> Table:
    judges = {"none": SPANS}
    for model in ("facebook/bart-base", T5_BASE, "google/flan-t5-small", "google/flan-t5-base", "google/flan-t5-large"):
        judges[model.partition("/")[2]] = Variant() if model == "google/flan-t5-base" else Variant(run={"model": model})
    return {
        CORPORA[corpus]: {column: Cell(corpus, 5, 3, 200, v) for column, v in judges.items()}
        for corpus in ("genia", "wnut17")
    }


TABLES = {"main": main_table, "ablations": ablations, "shots": shots_curve, "models": models_curve}
CURVES = {"shots": "Mentions of each type (GENIA)", "models": "Judge (5-shot)"}


def show(table: Table, runner: Runner) -> None:
    columns = list(dict.fromkeys(column for cells in table.values() for column in cells))
    print(f"| | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for row, cells in table.items():
        figures = {column: runner.f1(cell) for column, cell in cells.items()}
        texts = {column: f"{mean:.1f}" + (f" ± {sd:.1f}" if sd else "") for column, (mean, sd) in figures.items()}
        print(f"| {row} | {' | '.join(texts.get(column, '') for column in columns)} |")


def show_calibration(table: Table, runner: Runner) -> None:
    print("\nExpected calibration error and Brier score of the reported entities:")
    for row in CORPORA.values():
        for column, cell in table[row].items():
            draws = [record["calibration"] for record in runner.records(cell)]
            print(row, column, {name: round(statistics.mean(draw[name] for draw in draws), 3) for name in draws[0]})


def draw(name: str, table: Table, runner: Runner) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.5, 3.2), layout="constrained")
    axes = figure.subplots()
    for row, cells in table.items():
        means, deviations = zip(*map(runner.f1, cells.values()), strict=True)
        axes.errorbar(list(cells), means, deviations, label=row, marker="o", capsize=3)
    axes.set(xlabel=CURVES[name], ylabel="Strict F1")
    axes.legend()
    figure.savefig(HERE / "results" / f"{name}.png")


def main(
    data: Path, name: Literal["main", "ablations", "shots", "models"], split: str = "test", results: Path = RESULTS
) -> None:
    table, runner = TABLES[name](), Runner(data, split, results)
    runner.run([cell for cells in table.values() for cell in cells.values()])
    show(table, runner)
    if name == "main":
        show_calibration(table, runner)
    if name in CURVES:
        draw(name, table, runner)


if __name__ == "__main__":
    typer.run(main)
