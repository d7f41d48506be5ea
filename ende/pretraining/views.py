"""Trains the semantic, POS and tree views that small pools use: python -m ende.pretraining.views FOLDER OUT"""

import random
from pathlib import Path
from typing import Annotated

import typer

from ende.data.types import Sentence
from ende.encoding.encoder import Encoder
from ende.pretraining.corpora import read_corpora, with_inner_names
from ende.pretraining.taxonomy import Taxonomy
from ende.retriever.inputs import SENTENCE_INPUTS
from ende.retriever.training import trained_graph
from ende.settings import BuildSettings


def main(
    folder: Annotated[Path, typer.Argument(help="A .jsonl file for each corpus.")],
    out: Annotated[Path, typer.Argument(help="A folder for the three graphs.")],
    sentences: Annotated[int, typer.Option(min=1, help="How many to draw from the corpora.")] = 3000,
    seed: int = 0,
) -> None:
    """Train the views as a build would, on a sample of many corpora."""
    examples = [example for example in with_inner_names(read_corpora(folder), Taxonomy()) if example.entities]
    sample = random.Random(seed).sample(examples, min(sentences, len(examples)))
    # These views read no word states, so the smallest word model will do.
    encoder = Encoder(BuildSettings().for_student(syntax="builtin"), "cpu")
    pool = encoder.encode([Sentence.from_tokens(e.tokens, [*e.entities, *e.inner]) for e in sample])
    out.mkdir(parents=True, exist_ok=True)
    for view in SENTENCE_INPUTS:
        (out / f"{view}.onnx").write_bytes(trained_graph(view, pool, None, seed))


if __name__ == "__main__":
    typer.run(main)
