"""The span model's proposals alone: no prompt."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ende.backends.base import Prompt
from ende.backends.settings import RunSettings
from ende.data.types import Sentence, Span
from ende.method import Prediction
from ende.proposer.calibration import Decision
from ende.retriever.base import Query
from ende.retriever.pool import PoolRetriever
from ende.runtime.batching import chunks

BATCH_SENTENCES = 128  # enough to find sentences of like length


class SpansBackend:
    def __init__(self, retriever: PoolRetriever, settings: RunSettings) -> None:
        self.counts: Counter[str] = Counter()
        self._retriever, self._settings = retriever, settings
        self._types = list(retriever.labels)
        self._decision = retriever.index.table("decision", Decision)

    @property
    def threshold(self) -> float:
        given = self._settings.threshold
        return float(self._decision.threshold[0]) if given is None else given

    def predict(self, sentences: Iterable[Sentence]) -> Iterator[Prediction]:
        for batch in chunks(sentences, BATCH_SENTENCES):
            queries = self._retriever.queries(batch)
            for sentence, query, (rows, opinions) in zip(batch, queries, self._opinions(queries), strict=True):
                types, scores = self._decision.score(query.proposals.chance[rows], opinions)
                entities = (
                    Span(start, end, self._types[type_], score=round(score, 4))
                    for (start, end), type_, score in zip(
                        query.proposals.spans[rows].tolist(), types, scores.tolist(), strict=True
                    )
                    if score >= self.threshold
                )
                yield Prediction(tuple(map(sentence.in_characters, entities)))

    def prompts(self, sentences: Sequence[Sentence]) -> list[list[Prompt]]:
        return [[] for _ in sentences]

    def _opinions(self, queries: Sequence[Query]) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each query, the proposals worth scoring, and opinions on their types: [proposals, types, opinions]."""
        return [(np.arange(len(query.proposals.chance)), query.proposals.typing[:, :, None]) for query in queries]
