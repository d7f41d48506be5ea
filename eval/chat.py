"""What demonstrations are worth to a chat model, and what the model is worth as a judge. See docs/chat-models.md.

python -m eval.chat DATA --base-url http://127.0.0.1:8080/v1 --model NAME
python -m eval.chat DATA --model NAME --show

Each row is stored when it is measured and each reply is cached, so the same command resumes.
"""

import argparse
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from ende import Extractor
from ende.console import note
from ende.data.formats import read_annotated
from ende.data.sampling import draw_shots
from ende.evaluation.metrics import score
from ende.evaluation.protocol import limited
from eval.stored import Results

RESULTS = Results("chat")
CORPORA = ["genia", "crossner_science"]
LONGEST = 25  # words, in the pool and the test: a prompt takes seconds on a CPU
POOL_SENTENCES, SHOTS, RESAMPLES = 3000, 5, 10_000

_WRITES = {"backend": "openai", "k": 2, "max_tokens": 128}
_JUDGES = {"backend": "openai", "role": "judge", "max_tokens": 128}
# Each table has its pool, the row that the others are compared with, and each row's settings.
TABLES = {
    "writing": (
        "large",
        "semantic",
        {
            "spans": {"backend": "spans"},
            "ende": _WRITES,
            "semantic": _WRITES | {"retriever": "semantic"},
            "no demonstrations": _WRITES | {"k": 0},
            "random": _WRITES | {"retriever": "random"},
            "bm25": _WRITES | {"retriever": "bm25"},
            "ende with marks": _WRITES | {"marks": True},
        },
    ),
    "judging": (
        "5-shot",
        "spans",
        {"spans": {"backend": "spans"}, "t5": {"backend": "t5", "model": None}, "judge": _JUDGES},
    ),
}


def short(data, corpus, split):
    return [record for record in read_annotated(data / corpus / f"{split}.jsonl") if len(record.tokens) <= LONGEST]


def open_extractor(data, corpus, pool_name):
    """Its index is built once."""
    index = user_cache_path("ende") / "chat" / f"{corpus}-{pool_name}"
    if not (index / "manifest.json").exists():
        train = read_annotated(data / corpus / "train.jsonl")
        types = sorted({entity.type for record in train for entity in record.entities})
        if pool_name == "large":
            pool = limited(short(data, corpus, "train"), POOL_SENTENCES, seed=0)
        else:
            pool = draw_shots(train, SHOTS, seed=0)
        Extractor.build(pool, index, labels=types, backend="spans")
    return Extractor.load(index, backend="spans")


def measure(extractor, test):
    row = {}
    if judge := extractor.pipeline.chat_judge:
        row = {"trust": vars(judge.trust), "on_the_pool": dict(extractor.counts)}
        extractor.counts.clear()
    predicted = list(extractor.extract_all(test))
    scores = [score([truth], [guess]) for truth, guess in zip(test, predicted, strict=True)]
    return row | {
        "sentences": [[own.correct, own.predicted, own.gold] for own in scores],
        "failed": score(test, predicted).failed,
        "counts": dict(extractor.counts),
    }


def f1(sentences):
    """From [..., sentences, 3]: each one's correct, predicted and gold entities."""
    correct, predicted, gold = np.moveaxis(np.sum(sentences, axis=-2), -1, 0)
    return 200 * correct / (predicted + gold)


def difference(first, second):
    """With a 95% interval, from a bootstrap over the sentences that both were tested on."""
    drawn = np.random.default_rng(0).integers(len(first), size=(RESAMPLES, len(first)))
    low, high = np.quantile(f1(np.array(first)[drawn]) - f1(np.array(second)[drawn]), [0.025, 0.975])
    return f"{f1(first) - f1(second):+.1f} ({low:+.1f} to {high:+.1f})"


def show(model):
    for task, rows in RESULTS.read().items():
        table, _, _, own_model = task.split(" ", 3)
        if own_model != model:
            continue
        baseline = TABLES[table][1]
        print(f"\n{task}\n\n| | F1 | Minus {baseline} | Tokens a sentence | Not ok |\n|---|---|---|---|---|")
        for name, row in rows.items():
            compared = name != baseline and baseline in rows
            against = difference(row["sentences"], rows[baseline]["sentences"]) if compared else ""
            tokens = sum(count for key, count in row["counts"].items() if "tokens" in key) / len(row["sentences"])
            print(f"| {name} | {f1(row['sentences']):.1f} | {against} | {tokens:.0f} | {sum(row['failed'].values())} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--base-url", default="http://127.0.0.1:8080/v1")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--sentences", type=int, default=100)
    parser.add_argument("--table", action="append", choices=list(TABLES))
    parser.add_argument("--show", action="store_true", help="only print what is stored")
    args = parser.parse_args()
    endpoint = {"model": args.model, "base_url": args.base_url, "timeout": 600}
    for table in [] if args.show else args.table or TABLES:
        pool_name, _, rows = TABLES[table]
        for name, settings in rows.items():
            for corpus in CORPORA:
                task = f"{table} {corpus} {args.split} {args.model}"
                if name not in RESULTS.read().get(task, {}):
                    note(f"{task}: {name}")
                    test = limited(short(args.data, corpus, args.split), args.sentences, seed=0)
                    extractor = open_extractor(args.data, corpus, pool_name).using(**endpoint | settings)
                    RESULTS.add(task, {name: measure(extractor, test)})
    show(args.model)


if __name__ == "__main__":
    main()
