import numpy as np
import pytest

from ende.index import search
from ende.index.search import Search, recall


@pytest.mark.parametrize("size", [3, 50_000])
@pytest.mark.parametrize("queries", [0, 2])
def test_nearest_vectors_for_any_number_of_queries(size, queries):
    vectors = np.random.default_rng(0).normal(size=(size, 16)).astype(np.float32)
    found = Search(Search.serialise(vectors)).nearest(vectors[:queries], 5)
    assert found.tolist() == np.argsort(-vectors[:queries] @ vectors.T)[:, :5].tolist()


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def in_groups(count, seed):
    centres, rng = np.random.default_rng(0).normal(size=(300, 32)), np.random.default_rng(seed)
    return unit(centres[rng.integers(300, size=count)] + rng.normal(scale=0.5, size=(count, 32)))


@pytest.fixture
def large_from_20000(monkeypatch):
    monkeypatch.setattr(search, "EXACT_NUMBERS", 20_000 * 32 - 1)


@pytest.mark.usefixtures("large_from_20000")
@pytest.mark.parametrize("copies", [1, 20])
def test_a_large_search_turns_approximate_and_finds_the_neighbours_of_new_vectors(copies):
    vectors, queries = np.tile(in_groups(20_000 // copies, 1), (copies, 1)), in_groups(200, 2)
    stored = Search.serialise(vectors)
    approximate, scores = Search(stored), queries @ vectors.T
    found = np.take_along_axis(scores, approximate.nearest(queries, 10), axis=1)
    assert not approximate.exact
    assert recall(found, -np.sort(-scores)[:, :10]) >= 0.95
    assert np.array_equal(approximate.vectors(np.array([7, 19_999])), vectors[[7, 19_999]])
    assert Search.serialise(vectors) == stored


@pytest.mark.usefixtures("large_from_20000")
def test_search_stays_exact_for_few_vectors_and_where_cells_would_not_pay():
    assert Search(Search.serialise(in_groups(19_999, 1))).exact
    assert Search(Search.serialise(unit(np.random.default_rng(0).normal(size=(20_000, 32))))).exact


@pytest.mark.usefixtures("large_from_20000")
def test_an_approximate_search_gives_all_that_was_asked_for():
    [found] = Search(Search.serialise(in_groups(20_000, 1))).nearest(in_groups(1, 2), 15_000)
    assert len(set(found)) == 15_000 and found.min() >= 0


def test_recall_counts_any_of_equal_neighbours():
    assert recall(np.array([[0.9, 0.5], [0.9, 0.4]]), np.array([[0.9, 0.5], [0.9, 0.5]])) == 0.75
