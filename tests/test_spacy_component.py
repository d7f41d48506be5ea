import subprocess
import sys

import pytest
import spacy

from ende import Document, Span
from ende.spacy_component import EndeComponent

TEXTS = ["She teaches at the University of Porto.", "", "It rained.\n\nWe  flew to Oslo."]


def test_the_entry_point_is_light():
    code = """if True:
        import sys, spacy
        before = set(sys.modules)
        assert spacy.blank("en").has_factory("ende")
        assert not {"ende.extractor", "torch", "transformers", "faiss"} & (set(sys.modules) - before)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_spans_are_the_extractors_and_outlive_saving(sample_index, extractor, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("ende", config={"index": str(sample_index), "settings": {"backend": "spans"}})
    nlp.to_disk(tmp_path / "pipeline")
    quick = extractor.using(backend="spans")
    expected = [quick.extract(text) for text in TEXTS]
    assert len(expected[0]) > 1
    for docs in (map(nlp, TEXTS), spacy.load(tmp_path / "pipeline").pipe(TEXTS)):
        for doc, entities in zip(docs, expected, strict=True):
            restored = spacy.tokens.Doc(nlp.vocab).from_bytes(doc.to_bytes())
            group = restored.spans["sc"]
            assert [Span(span.start_char, span.end_char, span.label_) for span in group] == entities
            assert list(group.attrs["scores"]) == pytest.approx([entity.score for entity in entities], abs=0.02)


def test_an_entity_inside_a_token_grows_and_a_failure_is_told():
    class Partial:
        def extract_all(self, documents):
            for document in documents:
                yield Document(document.text, (Span(0, 3, "protein"), Span(0, 2, "protein")), status="truncated")

    with pytest.warns(UserWarning, match="truncated"):
        doc = EndeComponent(Partial(), "mine")(spacy.blank("en")("IL2R binds"))
    group = doc.spans["mine"]
    assert ([span.text for span in group], group.attrs["status"]) == (["IL2R"], "truncated")
