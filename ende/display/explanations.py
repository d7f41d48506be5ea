"""Why each entity of a text was found, for the server's page."""

from bisect import bisect_right
from typing import Any

import numpy as np

from ende.data.types import Document, Sentence
from ende.display.demonstrations import demonstration_record
from ende.pipeline import Pipeline
from ende.prompting.render import Prompt
from ende.proposer.decision import entities
from ende.proposer.proposals import Query
from ende.proposer.softmax import log_softmax

_LEAST_SHOWN = 0.05  # the score of a span that is worth naming, though it was not reported


def prompt_record(prompt: Prompt) -> dict[str, Any]:
    return {"prompt": prompt.text, "demonstrations": list(map(demonstration_record, prompt.demonstrations))}


def explain(pipeline: Pipeline, document: Document) -> dict[str, Any]:
    """For each sentence, the spans that were weighed and the prompts that were put. No endpoint is asked."""
    sentences = pipeline.segment(document)
    if pipeline.writer:
        weighed: list[list[dict[str, Any]]] = [[] for _ in sentences]
        prompts = pipeline.prompts(sentences)
    else:
        proposed = pipeline.propose(sentences)
        voted = pipeline.vote(proposed)
        judged = pipeline.ask_judge(voted)
        weighed = [_weighed(pipeline, *stages) for stages in zip(proposed, voted, judged, strict=True)]
        prompts = [
            own if _is_asked(pipeline, query) else []
            for own, query in zip(pipeline.prompts(sentences), voted, strict=True)
        ]
    records: list[dict[str, Any]] = []
    for sentence, spans, own in zip(sentences, weighed, prompts, strict=True):
        if sentence.bridge:
            _add_bridge(records, sentence, spans, own)
        else:
            records.append({"start": sentence.start, "spans": spans, "prompts": list(map(prompt_record, own))})
    return {"threshold": None if pipeline.writer else pipeline.threshold, "sentences": records}


def _is_asked(pipeline: Pipeline, voted: Query) -> bool:
    if pipeline.chat_judge:
        return pipeline.chat_judge.is_in_doubt(voted)
    return len(pipeline.doubtful(voted)) > 0


def _add_bridge(
    records: list[dict[str, Any]], sentence: Sentence, spans: list[dict[str, Any]], prompts: list[Prompt]
) -> None:
    """The second reading of the words around a doubtful cut belongs to the sentence before the cut."""
    assert sentence.bridge
    cut = sentence.bridge.cut
    record = records[bisect_right(records, cut - 1, key=lambda each: each["start"]) - 1]
    record["spans"] += [span | {"bridged": True} for span in spans if span["start"] < cut < span["end"]]
    record["prompts"] += [prompt_record(prompt) | {"bridged": True} for prompt in prompts]


def _weighed(pipeline: Pipeline, proposed: Query, voted: Query, judged: Query) -> list[dict[str, Any]]:
    """One sentence's spans, from its query after each stage."""
    classes, sentence = pipeline.index.classes, judged.encoded.sentence
    asked = set(pipeline.doubtful(voted).tolist()) if pipeline.judge else set()

    def opinion(of: str, query: Query, row: int) -> dict[str, Any]:
        probabilities = np.exp(log_softmax(query.proposals.type_logits[row]))
        types = list(classes.numbers)[probabilities.argmax()]
        return {"of": of, "type": " and ".join(types), "probability": float(probabilities.max())}

    records = []
    for row, by_name in enumerate(judged.proposals.by_name):
        opinions = [opinion("the types' names", voted, row) if by_name else opinion("span model", proposed, row)]
        if pipeline.encoder.general and not by_name:
            opinions.append(opinion("with the names and the nearest mentions", voted, row))
        if row in asked:
            opinions.append(opinion("with the judge", judged, row))
        for entity in entities(judged.proposals.rows([row]), classes):
            if (entity.score or 0) < min(_LEAST_SHOWN, pipeline.threshold) and row not in asked:
                continue
            span = sentence.in_characters(entity)
            start, end = sentence.place(span.start, span.end)
            found = {"start": start, "end": end, "type": span.type, "score": span.score}
            probability = float(judged.proposals.probability[row])
            records.append(found | {"probability": probability, "asked": row in asked, "opinions": opinions})
    return records
