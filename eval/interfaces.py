"""The command, the Python API and the server, on text that no speed was tuned on. It needs an idle machine.

python -m eval.interfaces DATA
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from ende import Document, Extractor
from ende.data.formats import write_documents
from ende.evaluation.protocol import draw_trial
from eval.experiments import documents
from eval.processes import ende
from eval.serving import served, server
from eval.stored import timings

RESULTS = timings("interfaces")


def inputs(data: Path) -> dict[str, tuple[str, list[str]]]:
    """For each: the corpus whose 5-shot draw is the pool, and raw texts."""
    gum, wnut = ([document.text for document in documents(data, corpus, "test")] for corpus in ("gum", "wnut17"))
    return {
        "one sentence": ("gum", ["The Bank of Japan invited Marie Curie to the University of Oslo."]),
        "a document of 300 GUM sentences": ("gum", [" ".join(gum[:300])]),
        "500 WNUT17 posts": ("wnut17", wnut[:500]),
    }


def seconds(work: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return round(median(times), 3)


def compare(texts: list[str], index: Path, backend: str) -> dict[str, float]:
    """The command is a whole process. The others have their models loaded."""
    write_documents(map(Document, texts), file := index.with_name("texts.jsonl"))
    rounds = 5 if sum(map(len, texts)) < 1000 else 1
    command = partial(ende, "extract", file, "--index", index, "--backend", backend)
    figures = {"command": median(command()["seconds"] for _ in range(rounds))}
    extractor = Extractor.load(index, backend=backend)
    extractor.extract("Warm up.")
    figures["python"] = seconds(lambda: list(extractor.extract_all(texts)), rounds)
    with server(str(index), backend) as address:
        figures["http"] = seconds(lambda: served(address, [{"text": text} for text in texts]), rounds)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with TemporaryDirectory() as scratch:
        for name, (corpus, texts) in inputs(data).items():
            if not (index := Path(scratch, corpus)).exists():
                train = documents(data, corpus, "train")
                Extractor.build(draw_trial(train, train, 5, 0, 1).support, index)
            RESULTS.add(name, {backend: compare(texts, index, backend) for backend in ("t5", "spans")})
    print("| Seconds | Back end | Command | Python | HTTP |\n" + "|---" * 5 + "|")
    for name, rows in RESULTS.read().items():
        for backend, row in rows.items():
            print(f"| {name} | {backend} | {' | '.join(f'{figure:.3g}' for figure in row.values())} |")


if __name__ == "__main__":
    main()
