import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import brier_score_loss, precision_recall_fscore_support

from ende.data.types import Document, Span
from ende.errors import EndeError
from ende.evaluation.metrics import calibration, nested_spans, score

TEXT = "the IL-2 gene in T cells"
spans = st.builds(lambda a, n, t: Span(a, a + n, t), st.integers(0, 4), st.integers(1, 3), st.sampled_from("AB"))
quick = settings(derandomize=True, max_examples=60, deadline=None)


def record(*entities, **rest):
    return Document(TEXT, tuple(entities), **rest)


def test_a_case_worked_by_hand():
    gold = record(Span(4, 13, "DNA"), Span(4, 8, "protein"), Span(17, 24, "cell"))
    guess = record(Span(4, 8, "protein"), Span(4, 13, "RNA"), Span(19, 24, "cell"), Span(0, 3, "DNA"))
    scores = score([gold], [guess])
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx((1 / 4, 1 / 3, 2 / 7))
    assert (scores.fp_span, scores.fp_type) == (2, 1)
    assert {name: row.f1 for name, row in scores.by_type.items()} == {"DNA": 0, "RNA": 0, "cell": 0, "protein": 1}
    assert (scores.nested.gold, scores.nested.precision, scores.nested.recall) == (2, 0.5, 0.5)
    assert scores.calibration is None


def test_an_inner_entity_found_alone_counts_for_nested_recall():
    scores = score([record(Span(4, 13, "DNA"), Span(4, 8, "protein"))], [record(Span(4, 8, "protein"))])
    assert (scores.nested.recall, scores.nested.predicted) == (0.5, 0)


def test_a_repeated_prediction_counts_once():
    scores = score([record(Span(4, 8, "protein"))], [record(*[Span(4, 8, "protein")] * 3)])
    assert (scores.predicted, scores.f1) == (1, 1)


@quick
@given(st.lists(st.tuples(st.sets(spans, min_size=1), st.sets(spans)), min_size=1, max_size=4))
def test_rates_equal_scikit_learns(pairs):
    scores = score([record(*gold) for gold, _ in pairs], [record(*guess) for _, guess in pairs])
    truth, guess = zip(*((s in gold, s in guess) for gold, guess in pairs for s in gold | guess), strict=True)
    expected = precision_recall_fscore_support(truth, guess, average="binary", zero_division=0)[:3]
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(expected)
    assert scores.fp_span + scores.fp_type + scores.correct == scores.predicted


@quick
@given(st.sets(spans))
def test_nested_spans_hold_or_lie_in_another(entities):
    assert nested_spans(entities) == {
        a for a in entities for b in entities if a != b and (a.contains(b) or b.contains(a))
    }


def test_calibration():
    chances, right = [0.95, 1.0, 0.25, 0.25], [True, False, False, True]
    result = calibration(list(zip(chances, right, strict=True)))
    assert result.expected_error == pytest.approx(0.5 * (0.975 - 0.5) + 0.5 * (0.5 - 0.25))
    assert result.brier == pytest.approx(brier_score_loss(right, chances))


def test_failed_records_are_counted_and_their_entities_missed():
    scores = score([record(Span(4, 8, "protein"))] * 2, [record(status="failed"), record(Span(4, 8, "protein"))])
    assert (scores.failed, scores.recall) == ({"failed": 1}, 0.5)


def test_records_must_line_up():
    with pytest.raises(EndeError, match=r"p:1: the text differs from that of g:1"):
        score([record(source="g:1")], [Document("other", source="p:1")])
    with pytest.raises(EndeError, match="g:2 has no counterpart"):
        score([record(), record(source="g:2")], [record()])
