"""`nlp.add_pipe("ende")`. spaCy imports this module at every start, so the models are imported only when asked for."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import tee
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup

from ende.data.types import Document
from ende.method import Predictor


class EndeComponent:
    def __init__(self, predictor: Predictor, spans_key: str) -> None:
        self.predictor = predictor
        self.spans_key = spans_key

    def __call__(self, doc: Doc) -> Doc:
        [labelled] = self.pipe([doc])
        return labelled

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        """spaCy passes `batch_size`, but the back end makes its own batches."""
        docs, ahead = tee(docs)
        for doc, result in zip(docs, self.predictor.extract_all(Document(doc.text) for doc in ahead), strict=True):
            if result.status != "ok":
                warnings.warn(f"ende has no full answer for a text ({result.status}): {result.error}", stacklevel=2)
            doc.spans[self.spans_key] = _span_group(doc, result)
            yield doc


def _span_group(doc: Doc, result: Document) -> SpanGroup:
    """A spaCy span holds whole tokens, so an entity that ends inside one grows to its edges."""
    found: dict[tuple[int, int, str], tuple[Any, float | None]] = {}
    for entity in result.entities:
        span = doc.char_span(entity.start, entity.end, entity.type, alignment_mode="expand")
        found.setdefault((span.start, span.end, entity.type), (span, entity.score))
    attrs = {"scores": [score for _, score in found.values()], "status": result.status}
    return SpanGroup(doc, attrs=attrs, spans=[span for span, _ in found.values()])


@Language.factory(
    "ende", assigns=["doc.spans"], default_config={"index": "indexes/default", "spans_key": "sc", "settings": {}}
)
def make_component(nlp: Language, name: str, index: str, spans_key: str, settings: dict[str, Any]) -> EndeComponent:
    from ende.extractor import Extractor

    return EndeComponent(Extractor.load(index, **settings), spans_key)
