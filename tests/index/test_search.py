import numpy as np
import pytest

from ende.index.search import Search


@pytest.mark.parametrize("size", [3, 50_000])
@pytest.mark.parametrize("queries", [0, 2])
def test_nearest_vectors_for_any_number_of_queries(size, queries):
    vectors = np.random.default_rng(0).normal(size=(size, 16)).astype(np.float32)
    found = Search(Search.serialise(vectors)).nearest(vectors[:queries], 5)
    assert found.tolist() == np.argsort(-vectors[:queries] @ vectors.T)[:, :5].tolist()
