import json

from ende.data.formats import from_record
from ende.data.summary import render, summarise
from tests.formats.helpers import entity

SPANS = [(0, 4, "ORG"), (2, 4, "LOC"), (3, 4, "LOC"), (3, 5, "org"), (6, 7, "PER"), (6, 7, "ORG")]
RECORDS = [
    {"tokens": list("abcdefg"), "entities": [entity(*span) for span in SPANS]},
    {"text": "Ada left. Nobody came.", "entities": [entity(0, 3, "PER")]},
    {"text": "Ada left. Nobody came.", "entities": []},
    {"text": "Unread."},
]


def test_counts_and_conflicts():
    summary = summarise(from_record(record, f"a:{i}") for i, record in enumerate(RECORDS, 1))
    assert json.loads(json.dumps(summary)) == summary
    counts = ("documents", "not_annotated", "sentences", "sentences_without_entities", "tokens", "entities")
    assert [summary[key] for key in counts] == [3, 1, 5, 3, 19, 7]
    assert summary["types"] == {"ORG": 2, "LOC": 2, "PER": 2, "org": 1}
    assert summary["nesting"] == {
        "entities": 4,
        "by_type": {"ORG": 1, "LOC": 2, "PER": 0, "org": 1},
        "depth": 3,
        "crossing_pairs": 2,
        "spans_with_several_types": 1,
    }
    assert summary["conflicts"] == {
        "types_differing_in_case": [["ORG", "org"]],
        "texts_annotated_differently": [["a:2", "a:3"]],
        "mentions_with_several_types": {"g": {"ORG": 1, "PER": 1}},
    }
    text = render(summary)
    assert "7 (4 nested, to depth 3)" in text and "fewer than 5 mentions: LOC, ORG, PER, org" in text
    assert "a:2 and a:3" in text


def test_nothing_to_summarise():
    assert render(summarise([])).startswith("Documents  0 annotated")
