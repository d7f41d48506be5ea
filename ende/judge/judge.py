"""The judging stage: a frozen T5, shown demonstrations, says which type a span has."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ende.console import note
from ende.data.types import Sentence
from ende.encoding.encoder import UNREADABLE
from ende.errors import EndeError
from ende.index.contents import Index
from ende.judge.fusion import Verdict
from ende.judge.likelihood import AnswerScorer, Question
from ende.judge.questions import Questioner
from ende.prompting.render import Prompt
from ende.prompting.templates import load_template
from ende.proposer.calibration import HeldOut
from ende.proposer.candidates import NO_ENTITY
from ende.proposer.classes import Classes
from ende.proposer.proposals import Query
from ende.retriever.base import Demonstration
from ende.runtime.devices import pick_device
from ende.runtime.downloads import Revisions, revision_of
from ende.settings import RunSettings

DEFAULT_MODEL, DEFAULT_K = "google/flan-t5-base", 5
NO_JUDGE_FOR_STUDENT = "A student has no judge. Use its teacher's index, or distil again with that judge."
_MOST_TYPES = 60
_CONTENDERS = 2  # for each span


class Case(NamedTuple):
    sentence: Sentence
    spans: np.ndarray  # [spans, 2]: those to ask about, from left to right
    demonstrations: Sequence[Demonstration]
    contenders: Collection[str]  # the types that the prompt gives an example of

    @classmethod
    def of(cls, query: Query, rows: np.ndarray, demonstrations: Sequence[Demonstration], classes: Classes) -> Case:
        """An example of a type that none of the spans may have would only take time."""
        likeliest = np.argsort(-query.proposals.type_logits[rows], axis=1)[:, :_CONTENDERS]
        contends = np.flatnonzero(classes.membership[likeliest.ravel()].any(axis=0))
        contenders = [classes.types[i] for i in contends.tolist()] or classes.types
        return cls(query.encoded.sentence, query.proposals.spans[rows], demonstrations, contenders)


class Judge:
    def __init__(self, labels: Mapping[str, str], classes: Classes, settings: RunSettings, pinned: Revisions) -> None:
        self._classes = classes
        self.model = settings.model or DEFAULT_MODEL
        self.k = DEFAULT_K if settings.k is None else settings.k
        self.revision = revision_of(self.model, pinned.get(self.model))
        self._scorer = AnswerScorer(self.model, list(labels), pick_device(settings.device), self.revision)
        self.tokenizer = self._scorer.tokenizer
        template = load_template("judge.jinja", settings.prompts)
        window = settings.context_window or self.tokenizer.window
        self.questioner = Questioner(
            template, labels, self._scorer.answers, lambda text: len(self.tokenizer.ids(text)), window
        )
        # A calibration holds only for the same model, asked in the same way.
        source = Path(str(template.filename)).read_text(encoding="utf-8")
        asked = self.model, self.k, settings.retriever, window, source
        self.identity = hashlib.sha256(repr(asked).encode()).hexdigest()[:16]

    def ask(self, cases: Sequence[Case]) -> list[Verdict]:
        if not cases:
            return []
        answers, states = self._scorer.ask([question for case in cases for question in self._questions(case)])
        bounds = np.cumsum([len(case.spans) for case in cases[:-1]], dtype=int)
        return list(
            map(Verdict, np.split(self._classes.from_types(answers), bounds), np.split(states, bounds), strict=True)
        )

    def prompts(self, case: Case) -> list[Prompt]:
        """With a last line for each span. Without any span, the prompt is not put."""
        return [
            Prompt("\n".join([question.prompt, *(f"{stem} ..." for stem in question.stems)]), case.demonstrations)
            for question in self._questions(case)
        ]

    def _questions(self, case: Case) -> list[Question]:
        return self.questioner.questions(case.sentence, case.spans.tolist(), case.demonstrations, case.contenders)


def open_judge(index: Index, settings: RunSettings) -> Judge | None:
    """None if the back end has no judge, or if the default one cannot judge this pool."""
    if settings.backend != "t5":
        return None
    if index.is_student:
        if settings.model:
            raise EndeError(NO_JUDGE_FOR_STUDENT)
        return None
    labels = index.manifest.labels
    # With one type there is nothing to judge. With very many, the options fill the prompt and cost more than they gain.
    if not (settings.model or 1 < len(labels) <= _MOST_TYPES):
        return None
    judge = Judge(labels, index.classes, settings, index.manifest.revisions)
    obstacle = None if judge.identity == index.manifest.judge else _obstacle(judge, index)
    if not obstacle:
        return judge
    if settings.model:
        raise EndeError(f"{obstacle} --backend spans needs no judge.")
    note(f"{obstacle} The span model works without a judge.")
    return None


def _obstacle(judge: Judge, index: Index) -> str | None:
    share = judge.tokenizer.unreadable_share(index.pool)
    if share > UNREADABLE:
        return (
            f"{judge.model} cannot read this pool's script: {share:.0%} of its words hold unknown letters. "
            "A multilingual --model could."
        )
    if not judge.questioner.has_room():
        return f"The names of the {len(index.manifest.labels)} types do not fit the window of {judge.model}."
    if index.has_examples and not (index.table("held_out", HeldOut).gold != NO_ENTITY).any():
        return "The pool has too few mentions to calibrate a judge on."
    return None
