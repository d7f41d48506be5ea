"""ende beside the scripts of eval/plain, as whole processes that take turns. It needs an idle machine.

python -m eval.speed DATA [--only NAME]... [--spacy MODEL] [--release FOLDER] [--work FOLDER]
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ende import Document
from ende.data.formats import read_documents, write_documents
from ende.evaluation.metrics import score
from ende.evaluation.protocol import draw_trial, limited
from eval.experiments import HERE, documents
from eval.processes import ende, measured
from eval.stored import timings

RESULTS = timings("speed")
SENTENCE = "IL-2 gene expression in human T lymphocytes requires NF-kappa B."
STUDENTS = "genia", "gum", "wnut17"

Run = Callable[[int], dict[str, float]]  # from the number of the round


def plain(script: str, *arguments: object) -> dict[str, float]:
    return measured(sys.executable, HERE / "plain" / f"{script}.py", *arguments)


def in_turns(ours: Run, theirs: Run, rounds: int) -> dict:
    """The round with the median ratio."""
    pairs = [{"ende": ours(round_), "plain": theirs(round_)} for round_ in range(rounds)]
    pairs.sort(key=lambda pair: pair["ende"]["seconds"] / pair["plain"]["seconds"])
    return pairs[rounds // 2]


class Inputs:
    """Files and indexes, each made when it is first needed and kept in `folder`."""

    def __init__(self, data: Path, folder: Path) -> None:
        self.data, self.folder = data, folder

    def written(self, name: str, records: Sequence[Document]) -> Path:
        write_documents(records, path := self.folder / f"{name}.jsonl")
        return path

    def raw(self, corpus: str, split: str = "test", count: int | None = None) -> Path:
        """Without tokens or labels."""
        records = limited(documents(self.data, corpus, split), count, 0)
        return self.written(f"{corpus}-{split}-{count}", [Document(record.text) for record in records])

    def draw(self, corpus: str, seed: int = 0) -> Path:
        train = documents(self.data, corpus, "train")
        return self.written(f"{corpus}-draw-{seed}", draw_trial(train, train, 5, seed, 1).support)

    def index(self, corpus: str) -> Path:
        """Building it also exports the models, which a machine does once."""
        if not (index := self.folder / corpus).exists():
            ende("build-index", self.draw(corpus), "--index", index)
        return index

    def student(self, corpus: str) -> Path:
        """Taught on the text of the training and development splits."""
        if not (student := self.folder / f"{corpus}-student").exists():
            texts = self.raw(corpus, "train"), self.raw(corpus, "dev")
            ende("distil", *texts, "--index", self.index(corpus), "--backend", "spans", "--out", student)
        return student

    def bert(self) -> Path:
        if not (folder := self.folder / "bert").exists():
            plain("quantise_bert", folder)
        return folder


class Comparisons:
    """Each gives rows of runs. The first run of a row is compared with the others."""

    NAMES: Sequence[str] = ("build", "judge", "student", "fp32", "sentence", "prompt", "extract")

    def __init__(self, inputs: Inputs, spacy: str | None, release: Path | None) -> None:
        self.inputs, self.spacy, self.release, self.out = inputs, spacy, release, inputs.folder / "out"

    def build(self) -> dict:
        folder = self.inputs.index("genia").with_name("timed")
        pair = in_turns(
            lambda seed: ende("build-index", self.inputs.draw("genia", seed), "--index", folder),
            lambda seed: plain("spancat", self.inputs.draw("genia", seed), self.inputs.folder / "spancat"),
            rounds=5,
        )
        return {"genia": pair}

    def extract(self) -> dict:
        texts, index = self.inputs.raw("genia", count=200), self.inputs.index("genia")
        pair = in_turns(
            lambda _: ende("extract", texts, "--index", index),
            lambda _: plain("generate", self.inputs.draw("genia"), texts, self.out),
            rounds=1,
        )
        return {"genia": pair}

    def judge(self) -> dict:
        rows = {}
        for corpus in ("genia", "gum", "wnut17", "crossner_literature"):
            command = "extract", self.inputs.raw(corpus, count=400), "--index", self.inputs.index(corpus)
            rows[corpus] = {backend: ende(*command, "--backend", backend) for backend in ("t5", "spans")}
        return rows

    def student(self) -> dict:
        rows = {}
        for corpus in STUDENTS:
            texts = self.inputs.raw(corpus)
            rows[corpus] = {
                "student": self._scored(corpus, texts, "--index", self.inputs.student(corpus)),
                "teacher": self._scored(corpus, texts, "--index", self.inputs.index(corpus), "--backend", "spans"),
                "int8 bert-base": plain("tag_int8", self.inputs.bert(), texts, self.out),
            }
            if self.spacy:
                rows[corpus]["spacy"] = plain("spacy_ner", self.spacy, texts, self.out)
        return rows

    def fp32(self) -> dict:
        """Without VNNI, int8 gains little, and the usual pipeline is the one to beat."""
        texts = self.inputs.raw("gum")
        student = ende("extract", texts, "--index", self.inputs.student("gum"))
        return {"gum": {"student": student, "fp32 bert-base": plain("tag", texts, self.out)}}

    def _scored(self, corpus: str, texts: Path, *flags: object) -> dict[str, float]:
        with TemporaryDirectory() as folder:
            figures = ende("extract", texts, *flags, "--out", out := Path(folder, "found.jsonl"))
            scores = score(documents(self.inputs.data, corpus, "test"), list(read_documents(out)))
        return figures | {"f1": round(100 * scores.f1, 1)}

    def sentence(self) -> dict:
        """Against another version of ende, in its own folder."""

        def warm(folder: Path, corpus: str) -> dict[str, float]:
            files = self.inputs.draw(corpus), self.inputs.raw(corpus, count=200)
            command = [sys.executable, HERE / "plain" / "one_by_one.py", *files]
            return json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(folder)}))

        corpora = ("genia", "gum") if self.release else ()
        return {
            corpus: {"ende": warm(HERE.parent, corpus), "release": warm(self.release, corpus)} for corpus in corpora
        }

    def prompt(self) -> dict:
        pool, index = self.inputs.draw("genia"), self.inputs.index("genia")
        plain("embed", pool, self.out)
        pair = in_turns(
            lambda _: ende("prompt", "--sentence", SENTENCE, "--index", index),
            lambda _: plain("prompt", pool, self.out, SENTENCE),
            rounds=3,
        )
        return {"genia": pair}


def show() -> None:
    for name, rows in RESULTS.read().items():
        for corpus, runs in rows.items():
            first = next(iter(runs.values()))["seconds"]
            print(f"{name}, {corpus}")
            for side, run in runs.items():
                print(f"  {side}: {run['seconds'] / first:.2f} times the time, {run}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", choices=Comparisons.NAMES)
    parser.add_argument("--spacy", help="en_core_web_md, by name or folder")
    parser.add_argument("--release", type=Path, help="a checkout of version 0.1.0")
    parser.add_argument("--work", type=Path, help="keeps the indexes and students for another run")
    args = parser.parse_args()
    from huggingface_hub import snapshot_download

    for model in ("dslim/bert-base-NER", "google/flan-t5-base", "sentence-transformers/all-MiniLM-L6-v2"):
        snapshot_download(model, allow_patterns=["*.json", "*.txt", "*.model", "model.safetensors"])
    os.environ["HF_HUB_OFFLINE"] = "1"  # or the plain scripts would wait for the hub at each start
    with TemporaryDirectory() as scratch:
        (folder := args.work or Path(scratch)).mkdir(exist_ok=True)
        comparisons = Comparisons(Inputs(args.data, folder), args.spacy, args.release)
        for name in args.only or Comparisons.NAMES:
            RESULTS.add(name, getattr(comparisons, name)())
    show()


if __name__ == "__main__":
    main()
