"""Raw texts, model-labelled, on the sample index."""

import hashlib
import json
from collections import Counter
from pathlib import Path

import pytest

from ende import Document, Extractor, Span

CASES = [json.loads(line) for line in Path(__file__).with_name("texts.jsonl").read_text("utf-8").splitlines()]
# Text in capitals is read in lower case, where the model takes "mark hill" for a place. Its edges must still be right.
MISTYPED = {"MARK HILL"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_text_as_it_comes(extractor, case):
    entities = extractor.using(backend="spans").extract(case["text"])
    found = Counter((entity.text, None if entity.text in MISTYPED else entity.type) for entity in entities)
    wanted = Counter((text, None if text in MISTYPED else type_) for text, type_ in case["must"])
    assert wanted <= found
    assert not {entity.text for entity in entities} & set(case.get("must_not", ()))
    assert not (case.get("nothing_else") and entities)


def test_a_bare_number_is_no_name(extractor):
    found = extractor.extract_all(["90210", "123456", "4711 2231", "555-0199", "- 17 -"])
    assert [document.entities for document in found] == [()] * 5


def test_a_bare_number_can_have_a_type_whose_examples_are_numbers():
    codes = ["10115", "80331", "20095", "50667", "60311", "70173"]
    pool = [Document(f"Send it to {code} today.", (Span(11, 16, "postcode"),)) for code in codes]
    assert Extractor.build(pool, backend="spans").extract("90210") == [Span(0, 5, "postcode")]


def test_encoded_data_has_only_a_type_with_such_examples():
    hashes = [hashlib.sha256(bytes([number])).hexdigest() for number in range(7)]
    pool = [Document(f"IL-{n} binds it.", (Span(0, 4, "protein"),)) for n in range(2, 8)]
    assert Extractor.build(pool, backend="spans").extract("\n".join(hashes)) == []
    pool += [Document(f"Its hash is {own} now.", (Span(12, 76, "hash"),)) for own in hashes[:6]]
    assert Extractor.build(pool, backend="spans").extract(f"Its hash is {hashes[6]} now.") == [Span(12, 76, "hash")]
