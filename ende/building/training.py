"""Training the span model, which needs torch."""

from collections.abc import Sequence

import torch

from ende.encoding.encoder import EncodedSentence, Encoder
from ende.index.contents import Index
from ende.proposer.calibration import HeldOut
from ende.proposer.candidates import Enumerator, widest_candidate
from ende.proposer.fitting import fit_span_model
from ende.proposer.long_spans import LongSpans
from ende.proposer.names import TypeNames
from ende.runtime.export import export
from ende.runtime.seeding import seeded


def with_span_model(
    index: Index,
    labelled: Sequence[EncodedSentence],
    unlabelled: Sequence[EncodedSentence],
    encoder: Encoder,
    names: TypeNames | None,
    draft: bool,
) -> tuple[Index, HeldOut]:
    """Also what the model makes of `labelled` sentences that it has not seen."""
    sentences = [item.sentence for item in labelled]
    max_width = widest_candidate(sentences)
    long_spans = LongSpans.of(sentences, wider_than=max_width)
    enumerator = Enumerator(index.classes, max_width, encoder.general, names, long_spans)
    example = [next(item for item in labelled if item.sentence.entities)] * 2
    with seeded(index.manifest.settings.seed) as rng:
        fit = fit_span_model(labelled, unlabelled, enumerator, rng, encoder.device, draft)
    graph = export(fit.model, [*map(torch.from_numpy, enumerator.candidates(example).inputs)])
    trained = index.with_files(
        {"spans.onnx": graph},
        max_width=max_width,
        long_spans=long_spans,
        nested=fit.nested,
        evidence_weights=fit.weights.tolist(),
    )
    return trained, fit.held_out
