"""ende beside the plain scripts of eval/plain, as whole processes that take turns. It needs an idle machine.

python -m eval.speed DATA [--only NAME]...
"""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from ende.data.formats import write_documents
from ende.evaluation.protocol import draw_trial, limited
from eval.experiments import HERE, documents
from eval.processes import ende, measured
from eval.stored import timings

RESULTS = timings("speed")
SENTENCE = "IL-2 gene expression in human T lymphocytes requires NF-kappa B."
WHOLE_INDEX, WHOLE_VECTORS = HERE.parent / "indexes" / "genia", HERE.parent / "indexes" / "genia.faiss"

Run = Callable[[int], dict[str, float]]  # from the number of the round


def plain(script: str, *arguments: object) -> dict[str, float]:
    return measured(sys.executable, HERE / "plain" / f"{script}.py", *arguments)


def in_turns(ours: Run, theirs: Run, rounds: int) -> dict:
    """The round with the median ratio."""
    pairs = [{"ende": ours(round_), "plain": theirs(round_)} for round_ in range(rounds)]
    pairs.sort(key=lambda pair: pair["ende"]["seconds"] / pair["plain"]["seconds"])
    return pairs[rounds // 2] | {"rounds": rounds}


class Comparisons:
    NAMES: Sequence[str] = ("build-5-shot", "extract", "spans", "prompt", "build-whole", "prompt-whole")

    def __init__(self, data: Path, scratch: Path) -> None:
        self.data, self.scratch, self.out = data, scratch, scratch / "out"

    def written(self, name: str, records: Sequence) -> Path:
        write_documents(records, path := self.scratch / f"{name}.jsonl")
        return path

    def draw(self, seed: int) -> Path:
        train = documents(self.data, "genia", "train")
        return self.written(f"draw-{seed}", draw_trial(train, train, 5, seed, 1).support)

    def texts(self, count: int) -> Path:
        return self.written("texts", limited(documents(self.data, "genia", "test"), count, 0))

    @cached_property
    def pool(self) -> Path:
        return self.written("pool", documents(self.data, "genia", "train"))

    @cached_property
    def index(self) -> Path:
        """Building it also exports the models, which a machine does once."""
        ende("build-index", self.draw(0), "--index", self.scratch / "index")
        return self.scratch / "index"

    def build_5_shot(self) -> dict:
        folder = self.index.with_name("timed")
        return in_turns(
            lambda seed: ende("build-index", self.draw(seed), "--index", folder),
            lambda seed: plain("spancat", self.draw(seed), self.scratch / "spancat"),
            rounds=5,
        )

    def extract(self) -> dict:
        texts = self.texts(200)
        return in_turns(
            lambda _: ende("extract", texts, "--index", self.index),
            lambda _: plain("generate", self.draw(0), texts, self.out),
            rounds=1,
        )

    def spans(self) -> dict:
        texts = self.texts(1000)
        plain("tag", self.written("warm", documents(self.data, "genia", "test")[:1]), self.out)
        return in_turns(
            lambda _: ende("extract", texts, "--index", self.index, "--backend", "spans"),
            lambda _: plain("tag", texts, self.out),
            rounds=1,
        )

    def prompt(self) -> dict:
        plain("embed", self.draw(0), self.out)
        return self._prompts(self.index, self.draw(0), self.out)

    def build_whole(self) -> dict:
        return in_turns(
            lambda _: ende("build-index", self.pool, "--index", WHOLE_INDEX),
            lambda _: plain("embed", self.pool, WHOLE_VECTORS),
            rounds=1,
        )

    def prompt_whole(self) -> dict:
        """On what `build_whole` left."""
        return self._prompts(WHOLE_INDEX, self.pool, WHOLE_VECTORS)

    def _prompts(self, index: Path, pool: Path, vectors: Path) -> dict:
        return in_turns(
            lambda _: ende("prompt", "--sentence", SENTENCE, "--index", index),
            lambda _: plain("prompt", pool, vectors, SENTENCE),
            rounds=3,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", choices=Comparisons.NAMES)
    args = parser.parse_args()
    from huggingface_hub import snapshot_download

    for model in ("dslim/bert-base-NER", "google/flan-t5-base", "sentence-transformers/all-MiniLM-L6-v2"):
        snapshot_download(model, allow_patterns=["*.json", "*.txt", "*.model", "model.safetensors"])
    os.environ["HF_HUB_OFFLINE"] = "1"  # or the plain scripts would wait for the hub at each start
    with TemporaryDirectory() as scratch:
        comparisons = Comparisons(args.data, Path(scratch))
        for name in args.only or Comparisons.NAMES:
            RESULTS.add(name, getattr(comparisons, name.replace("-", "_"))())
    print("| Work | ende | Plain | ende's share of the time | Times quicker |\n" + "|---" * 5 + "|")
    for name, row in RESULTS.read().items():
        cells = [f"{row[side]['seconds']:.1f} s, {row[side]['gb']:.1f} GB" for side in ("ende", "plain")]
        share = row["ende"]["seconds"] / row["plain"]["seconds"]
        print(f"| {name} | {' | '.join(cells)} | {share:.2f} | {1 / share:.1f} |")


if __name__ == "__main__":
    main()
