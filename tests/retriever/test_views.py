import random
from itertools import product

import numpy as np
import pytest
import torch

from ende import Document
from ende.retriever.positives import mention_pairs, sentence_positives
from ende.retriever.pretrained import pretrained_view
from ende.retriever.training import example_inputs, info_nce, new_encoder, train_view
from ende.runtime.export import as_graph, export
from ende.runtime.graphs import open_graph

VIEWS = ["semantic", "pos", "tree", "label"]


@pytest.fixture(scope="module")
def pool(extractor):
    return list(extractor.index.encoded())


@pytest.fixture(scope="module")
def unseen(extractor, held_out):
    return extractor.encoder.encode([sentence for document in held_out for sentence in extractor.split(document)])


@pytest.fixture(scope="module")
def topics(extractor):
    """The sample pool has too few close pairs for the semantic view. These sentences share parts, in all degrees."""
    people = ["A farmer", "The nurse", "Our teacher", "His sister", "A pilot", "The mayor"]
    deeds = ["bought", "painted", "lost", "repaired", "hid"]
    things = ["a violin", "the boat", "an old clock", "two chairs", "a bicycle", "the map"]
    times = ["on Monday", "last winter", "after the storm", "in secret"]
    texts = [" ".join(words) for words in random.Random(0).sample(list(product(people, deeds, things, times)), 260)]
    encoded = extractor.encoder.encode([s for text in texts for s in extractor.split(Document(text))])
    return encoded[:200], encoded[200:]


def mean_average_precision(view, encoder, pool, queries):
    """Of finding each query's positives in the pool. `encoder` is a module or a graph."""
    both = [*pool, *queries]
    graph = as_graph(encoder, "cpu") if isinstance(encoder, torch.nn.Module) else encoder
    vectors = graph(*(tensor.numpy() for tensor in example_inputs(view, both)))[0]
    positive = mention_pairs(both)[0] if view == "label" else sentence_positives(view, both)
    cut = sum(len(item.sentence.entities) for item in pool) if view == "label" else len(pool)
    hits = np.take_along_axis(positive[cut:, :cut], np.argsort(-vectors[cut:] @ vectors[:cut].T), axis=1)
    hits = hits[hits.any(axis=1)]
    assert len(hits) >= 10
    return np.mean((hits * hits.cumsum(1) / np.arange(1, cut + 1)).sum(1) / hits.sum(1))


@pytest.mark.parametrize("view", VIEWS)
def test_training_improves_retrieval_for_unseen_sentences(view, pool, unseen, topics):
    if view == "semantic":
        pool, unseen = topics
    gains = []
    for seed in range(3):
        torch.manual_seed(seed)
        encoder = new_encoder(view, pool)
        before = mean_average_precision(view, encoder, pool, unseen)
        train_view(view, encoder, pool, np.random.default_rng(seed))
        gains.append(mean_average_precision(view, encoder, pool, unseen) - before)
    assert np.mean(gains) > 0.01, gains


@pytest.mark.parametrize("view", ["pos", "tree"])
def test_a_pretrained_view_retrieves_about_as_well_as_one_trained_on_a_small_pool(view, extractor, pool, unseen):
    torch.manual_seed(0)
    own = train_view(view, new_encoder(view, pool[:20]), pool[:20], np.random.default_rng(0))
    shipped = open_graph(pretrained_view(view, extractor.index.manifest.settings))
    precisions = [mean_average_precision(view, encoder, pool, unseen) for encoder in (shipped, own)]
    assert precisions[0] > precisions[1] - 0.02


@pytest.mark.parametrize("view", VIEWS)
def test_the_exported_view_matches_torch_on_other_shapes(view, pool, unseen):
    encoder = new_encoder(view, pool)
    graph, inputs = open_graph(export(encoder, example_inputs(view, pool[:2]))), example_inputs(view, unseen[:7])
    together = graph(*(tensor.numpy() for tensor in inputs))[0]
    assert np.allclose(together, encoder(*inputs).detach(), atol=1e-4)
    alone = graph(*(tensor.numpy() for tensor in example_inputs(view, unseen[:1])))[0]
    assert np.allclose(alone, together[: len(alone)], atol=1e-4)


def test_info_nce_by_hand():
    keys, positive = torch.eye(2), np.eye(2, dtype=bool)
    anchors = torch.tensor([[0.2, 0.1], [0.1, 0.2]])  # logits 2 and 1 at a temperature of 0.1
    assert info_nce(anchors, keys, positive).item() == pytest.approx(np.log(1 + np.exp(-1)))
    assert info_nce(anchors, keys, positive, hard=~positive).item() == pytest.approx(np.log(1 + 4 * np.exp(-1)))
