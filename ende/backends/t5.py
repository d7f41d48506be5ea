"""The default back end: the span model proposes, and a frozen T5, shown demonstrations, judges the types."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ende.analysis import UNREADABLE
from ende.backends.base import Prompt
from ende.backends.judge.fusion import Fusion, in_doubt
from ende.backends.judge.likelihood import Judge, Question
from ende.backends.judge.questions import Questioner, spoken
from ende.backends.settings import RunSettings
from ende.backends.spans import SpansBackend
from ende.data.types import Sentence
from ende.errors import EndeError
from ende.prompting.templates import load_template
from ende.proposer.calibration import HeldOut
from ende.proposer.proposals import Proposals
from ende.retriever.base import Demonstration, Query
from ende.retriever.pool import PoolRetriever
from ende.runtime.devices import pick_device

DEFAULT_MODEL, DEFAULT_K = "google/flan-t5-base", 5
_CALIBRATION_MENTIONS = 400
_LEAST_CALIBRATED_CHANCE = 0.15  # a less likely proposal cannot move the threshold


class CannotJudgeError(EndeError):
    """The judge does not know the pool's script, or has nothing to be calibrated on."""


class T5Backend(SpansBackend):
    _decision: Fusion

    def __init__(self, retriever: PoolRetriever, settings: RunSettings) -> None:
        super().__init__(retriever, settings)
        index, model = retriever.index, settings.model or DEFAULT_MODEL
        self._k = DEFAULT_K if settings.k is None else settings.k
        self._judge = Judge(model, [spoken(type_) for type_ in self._types], pick_device(settings.device))
        tokenizer, template = self._judge.tokenizer, load_template("judge.jinja", settings.prompts)
        window = settings.context_window or tokenizer.window
        self._questioner = Questioner(template, retriever.labels, lambda text: len(tokenizer.ids(text)), window)
        asked = model, self._k, settings.retriever, window, Path(str(template.filename)).read_text(encoding="utf-8")
        self.identity = hashlib.sha256(repr(asked).encode()).hexdigest()[:16]
        if index.manifest.judge == self.identity:
            self._decision = index.table("judge", Fusion)
        elif (share := tokenizer.unreadable_share(index.pool)) > UNREADABLE:
            raise CannotJudgeError(
                f"{model} cannot read this pool's script: {share:.0%} of its words hold unknown letters. "
                "A multilingual --model could."
            )
        else:
            self._decision = self._calibrate(index.table("held_out", HeldOut))

    @property
    def fusion(self) -> Fusion:
        return self._decision

    def prompts(self, sentences: Sequence[Sentence]) -> list[list[Prompt]]:
        """A last line for each span whose type is in doubt. Without any, `predict` does not put the prompt."""
        queries = self._retriever.queries(sentences)
        return [
            [Prompt("\n".join([q.prompt, *(f"{stem} ..." for stem in q.stems)]), shown) for q in questions]
            for questions, shown in self._questions([(query, self._doubted(query)) for query in queries])
        ]

    def _open(self, query: Query) -> np.ndarray:
        """The proposals that could pass the threshold: a score is never above the chance of being an entity."""
        rows = np.flatnonzero(query.proposals.chance >= self.threshold)
        return rows[np.argsort(query.proposals.spans[rows, 0], kind="stable")]

    def _doubted(self, query: Query) -> np.ndarray:
        rows = self._open(query)
        return rows[in_doubt(query.proposals.typing[rows])]

    def _opinions(self, queries: Sequence[Query]) -> list[tuple[np.ndarray, np.ndarray]]:
        rows = [self._open(query) for query in queries]
        typing = np.concatenate([query.proposals.typing[own] for query, own in zip(queries, rows, strict=True)])
        opinions = self._decision.opinions(typing, *self._ask(queries, [self._doubted(query) for query in queries]))
        return list(zip(rows, np.split(opinions, np.cumsum([len(own) for own in rows[:-1]], dtype=int)), strict=True))

    def _questions(
        self, asked: Sequence[tuple[Query, np.ndarray]]
    ) -> Iterator[tuple[list[Question], list[Demonstration]]]:
        retrieved = self._retriever.demonstrations([query for query, _ in asked], self._k)
        for (query, rows), shown in zip(asked, retrieved, strict=True):
            spans = query.proposals.spans[rows].tolist()
            yield self._questioner.questions(query.analysed.sentence, spans, shown), shown

    def _ask(self, queries: Sequence[Query], rows: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        asked = [(query, own) for query, own in zip(queries, rows, strict=True) if len(own)]
        return self._judge.ask([question for questions, _ in self._questions(asked) for question in questions])

    def _calibrate(self, held_out: HeldOut) -> Fusion:
        """Puts pool sentences to the judge as if they were new, each without itself among its demonstrations."""
        if not (held_out.gold >= 0).any():
            raise CannotJudgeError("The pool has too few mentions to calibrate a judge on.")
        held_out = held_out.rows((held_out.gold >= 0) | (held_out.chance >= _LEAST_CALIBRATED_CHANCE))
        positions, owner = np.unique(held_out.sentence, return_inverse=True)
        shuffled = np.random.default_rng(0).permutation(len(positions))
        mentions = np.bincount(owner, held_out.gold >= 0)[shuffled]
        positions = np.sort(positions[shuffled[mentions.cumsum() - mentions < _CALIBRATION_MENTIONS]])
        parts = [np.flatnonzero(held_out.sentence == position) for position in positions]
        analysed = self._retriever.analyser.analyse([self._retriever.index.pool[position] for position in positions])
        queries = [
            Query(item, Proposals(own.spans, own.chance, own.typing), position)
            for item, own, position in zip(analysed, map(held_out.rows, parts), positions, strict=True)
        ]
        answers, states = self._ask(queries, [np.arange(len(part)) for part in parts])
        return Fusion.calibrate(held_out.rows(np.concatenate(parts)), answers, states)
