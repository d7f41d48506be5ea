"""From annotated sentences to an index: everything that is trained or calibrated happens here."""

import numpy as np
import torch

from ende.analysis import Analyser
from ende.index.contents import Index
from ende.index.manifest import Manifest
from ende.index.search import Search
from ende.index.tables import Mentions, States, StoredSentences, pack
from ende.pools import Material
from ende.proposer.candidates import Candidates
from ende.proposer.fitting import fit_span_model
from ende.retriever.inputs import embed_mentions, embed_sentences
from ende.retriever.training import example_inputs, mentions_of, new_encoder, train_view
from ende.runtime.export import export
from ende.runtime.graphs import open_graph
from ende.settings import BuildSettings


def train_index(material: Material, analyser: Analyser, settings: BuildSettings, device: str) -> Index:
    pool, unlabelled, labels = analyser.analyse(material.pool), analyser.analyse(material.unlabelled), material.labels
    sentences = [item.sentence for item in pool]
    views = ["semantic", "label"] if settings.syntax == "none" else ["semantic", "pos", "tree", "label"]
    example = [next(item for item in pool if item.sentence.entities)] * 2
    rng = np.random.default_rng(settings.seed)
    files = {}
    with torch.random.fork_rng(devices=[]), torch.enable_grad():  # the caller's own torch state is left as it was
        torch.manual_seed(settings.seed)
        fit = fit_span_model(pool, unlabelled, list(labels), rng, device)
        files["spans.onnx"] = export(fit.model, [*map(torch.from_numpy, Candidates.of(example, fit.max_width).inputs)])
        for view in views:
            encoder = train_view(view, new_encoder(view, pool), pool, rng)
            files[f"{view}.onnx"] = export(encoder, example_inputs(view, example))
            graph = open_graph(files[f"{view}.onnx"])
            vectors = (
                embed_mentions(graph, mentions_of(pool)) if view == "label" else embed_sentences(view, graph, pool)
            )
            files[f"{view}.faiss"] = Search.serialise(vectors)
    files |= {
        "pool.jsonl": StoredSentences.serialise(sentences),
        "unlabelled.jsonl": StoredSentences.serialise([item.sentence for item in unlabelled]),
        "mentions.safetensors": pack(Mentions.of(sentences)),
        "held_out.safetensors": pack(fit.held_out),
        "decision.safetensors": pack(fit.decision),
        **dict(States.files(pool)),
    }
    analyser.remember(pool[i] for i in np.unique(fit.held_out.sentence))  # the judge is calibrated on these
    manifest = Manifest(
        settings, labels, material.split_hyphens, views, fit.max_width, fit.nested, fit.weights.tolist()
    )
    return Index(manifest, {}, device).with_files(files)
