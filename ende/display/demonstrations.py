"""A demonstration as a record, with the scores that it was chosen by."""

from typing import Any

from ende.data.formats import to_record
from ende.data.types import Document
from ende.retriever.base import Demonstration


def demonstration_record(demonstration: Demonstration) -> dict[str, Any]:
    example = demonstration.sentence
    scores = {view: round(float(score), 4) for view, score in demonstration.scores.items()}
    return to_record(Document(example.text, tuple(map(example.in_characters, example.entities)))) | {"scores": scores}
