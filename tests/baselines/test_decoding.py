from itertools import combinations, pairwise, product

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from ende.baselines.cdap.decoding import decode, penalised
from ende.baselines.encoder import Encoded
from ende.baselines.head import members, tagged_spans
from ende.baselines.tokens import FAR, NNShot, Proto, StructShot, viterbi
from ende.data.types import Sentence, Span

TYPES = ["A", "B"]
spans = st.builds(
    lambda start, width, type_, score: Span(start, min(start + width, 8), type_, score=score / 100),
    *(st.integers(0, 7), st.integers(1, 4), st.sampled_from(TYPES), st.integers(50, 60)),
)
predictions = st.lists(spans, unique_by=lambda span: (span.start, span.end))
tags = st.lists(st.integers(0, 2), min_size=8, max_size=8)
quick = settings(derandomize=True, max_examples=100, deadline=None)


def runs(labels):
    return tagged_spans(labels, [[1.0] * 3] * len(labels), TYPES)


def algorithm_2(predicted, labels, delta):
    """Line by line from the paper."""
    b = {
        s: s.score - delta * sum(["O", *TYPES][t] != s.type for t in labels[s.start : s.end]) for s in sorted(predicted)
    }
    c = set()
    while b:
        best = max(b, key=b.get)
        c.add(best)
        b = {s: p for s, p in b.items() if s.end <= best.start or best.end <= s.start}
    return c


def test_figure_2():
    """ "the nimbus powerplant": the token network tags only the last word, which overturns the span network's order."""
    found = [Span(0, 3, "A", score=0.93), Span(1, 3, "A", score=0.91), Span(2, 3, "A", score=0.90)]
    tagged = runs([0, 0, 1])
    assert [span.score for span in penalised(found, tagged, 0.02, False)] == pytest.approx([0.89, 0.89, 0.90])
    assert decode(found, tagged, "consistent", 0.02, False) == [Span(2, 3, "A")]
    assert decode(found, tagged, "span", 0.02, False) == [Span(0, 3, "A")]


@quick
@given(predictions, tags)
def test_on_flat_data_the_decoder_is_algorithm_2(predicted, labels):
    expected = algorithm_2(predicted, labels, 0.02)
    assert set(decode(predicted, runs(labels), "consistent", 0.02, nested=False)) == expected
    assert set(decode(predicted[::-1], runs(labels), "consistent", 0.02, nested=False)) == expected


@quick
@given(predictions, tags)
def test_where_no_span_holds_another_the_nested_decoder_is_algorithm_2(predicted, labels):
    flat = [a for a in predicted if not any(a != b and b.contains(a) for b in predicted)]
    assert set(decode(flat, runs(labels), "consistent", 0.02, nested=True)) == algorithm_2(flat, labels, 0.02)


@quick
@given(predictions, tags)
def test_the_nested_decoder_rejects_only_crossing_spans(predicted, labels):
    kept = decode(predicted, runs(labels), "consistent", 0.02, nested=True)
    assert not any(a.crosses(b) for a, b in combinations(kept, 2))
    assert all(span in kept or any(map(span.crosses, kept)) for span in predicted)


def test_an_outer_span_is_not_punished_for_an_inner_ones_words():
    found = [Span(0, 4, "A", score=0.9), Span(0, 2, "B", score=0.8)]
    assert [s.score for s in penalised(found, runs([2, 2, 1, 0]), 0.1, nested=True)] == pytest.approx([0.8, 0.8])
    assert [s.score for s in penalised(found, runs([2, 2, 1, 0]), 0.1, nested=False)] == pytest.approx([0.6, 0.8])


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("none", {(0, 1), (0, 2), (3, 4)}),
        ("span", {(0, 1), (3, 4)}),
        ("token", {(0, 1), (5, 6)}),
        ("intersection", {(0, 1)}),
        ("union", {(0, 1), (3, 4), (5, 6)}),
    ],
)
def test_the_rules_of_table_8(rule, expected):
    found = [Span(0, 1, "A", score=0.9), Span(0, 2, "A", score=0.8), Span(3, 4, "B", score=0.7)]
    decoded = decode(found, runs([1, 0, 0, 0, 0, 2]), rule, 0.02, False)
    assert sorted((span.start, span.end) for span in decoded) == sorted(expected)


def test_proto_takes_the_mean_and_nnshot_the_nearest():
    memory = torch.tensor([[0.0], [10], [3]]), members(torch.tensor([0, 0, 1]), 3)
    assert Proto().logits(memory, torch.tensor([[1.0]])).tolist() == [[-16, -4, FAR]]
    assert NNShot().logits(memory, torch.tensor([[1.0]])).tolist() == [[-1, -4, FAR]]


def test_structshot_counts_abstract_transitions_and_shares_them_out(monkeypatch):
    monkeypatch.setattr("ende.baselines.tokens.TRANSITION_POWER", 1)
    sentence = Sentence.from_tokens(list("abcde"), [Span(1, 3, "A"), Span(3, 4, "B")])  # O A A B O
    encoded, head = Encoded([sentence], torch.eye(5), torch.ones(5, dtype=torch.long)), StructShot()
    head.loss(head.remember(encoded, TYPES), encoded, TYPES)
    assert head.counts.tolist() == [[2, 1, 0], [1, 2, 0], [2, 2, 2]]
    expected = torch.tensor([[4, 1, 1], [2, 2, 2], [2, 2, 2], [2, 2, 2]]) / 6
    torch.testing.assert_close(head.transitions(2).exp(), expected)


@pytest.mark.parametrize("seed", range(5))
def test_viterbi_finds_the_best_path(seed):
    torch.manual_seed(seed)
    emissions, transitions = torch.randn(4, 3), torch.randn(4, 3)

    def total(path):
        return sum(emissions[i, b] + transitions[a + 1, b] for i, (a, b) in enumerate(pairwise([-1, *path])))

    assert tuple(viterbi(emissions, transitions)) == max(product(range(3), repeat=4), key=total)
