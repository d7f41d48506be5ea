"""The four-part prompt, within a token budget: demonstrations give way, the test sentence never does."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
import regex

from ende.data.types import Sentence, Span
from ende.errors import EndeError
from ende.prompting.replies import Mention
from ende.retriever.base import Demonstration

_BREAKS = regex.compile(r"[\p{Cc}\p{Zl}\p{Zp}]+")


@dataclass(frozen=True)
class Prompt:
    text: str
    demonstrations: Sequence[Demonstration]  # those that fitted, the most useful first


class TooLongError(EndeError):
    """A sentence does not fit the window even without demonstrations."""


def one_line(text: str) -> str:
    """On one line, a user's text cannot pass for another part of the prompt, nor steer a terminal."""
    return _BREAKS.sub(" ", text)


@dataclass(frozen=True)
class Prompter:
    template: jinja2.Template
    labels: Mapping[str, str]
    write_reply: Callable[[Sequence[Mention]], str]
    count_tokens: Callable[[str], int]
    budget: int
    with_marks: bool = False

    def fit(
        self, sentence: Sentence, demonstrations: Sequence[Demonstration], candidates: Sequence[str] = ()
    ) -> Prompt:
        shown = [self._shown(demonstration.sentence) for demonstration in demonstrations]
        labels = {one_line(type_): one_line(description) for type_, description in self.labels.items()}

        def render(chosen: Sequence[int]) -> str:
            return self.template.render(
                demonstrations=[shown[i] for i in chosen],
                with_marks=self.with_marks,
                labels=labels,
                sentence=one_line(sentence.text),
                candidates=list(map(one_line, candidates)),
            )

        if self.count_tokens(text := render(range(len(shown)))) <= self.budget:
            return Prompt(text, demonstrations)
        if (least := self.count_tokens(text := render([]))) > self.budget:
            raise TooLongError(
                f"Without demonstrations, the prompt for {sentence.text[:40]!r} takes {least} tokens, "
                f"and the window has room for {max(self.budget, 0)}. Raise --context-window."
            )
        kept: list[int] = []
        for i in range(len(shown)):  # a long demonstration does not keep out the shorter ones after it
            if self.count_tokens(longer := render([*kept, i])) <= self.budget:
                text = longer
                kept.append(i)
        return Prompt(text, [demonstrations[i] for i in kept])

    def reply(self, sentence: Sentence) -> str:
        """The right answer for an annotated sentence."""
        return self.write_reply([_mention(sentence, entity) for entity in sentence.entities])

    def _shown(self, sentence: Sentence) -> dict[str, Any]:
        entities = [
            {**_mention(sentence, entity)._asdict(), "marks": boundary_marks(sentence, entity)}
            for entity in sentence.entities
        ]
        text, reply = one_line(sentence.text), self.reply(sentence)
        return {"text": text, "entities": entities, "marked": bool(sentence.pos), "reply": reply}


def _mention(sentence: Sentence, entity: Span) -> Mention:
    return Mention(one_line(sentence.mention(entity)), one_line(entity.type))


def boundary_marks(sentence: Sentence, entity: Span) -> str:
    """Such as "IL-2/NN gene/NN (NP)", or "human/JJ ... cells/NNS (in NP)" if the phrase is the larger."""
    if not sentence.pos:
        return ""
    first, last = (f"{sentence.tokens[i]}/{sentence.pos[i]}" for i in (entity.start, entity.end - 1))
    width = entity.end - entity.start
    edges = first if width == 1 else f"{first}{' ' if width == 2 else ' ... '}{last}"
    covering = [phrase for phrase in sentence.constituents if phrase.contains(entity)]
    if phrase := min(covering, key=lambda phrase: phrase.end - phrase.start, default=None):
        edges += f" ({'' if entity.contains(phrase) else 'in '}{phrase.type})"
    return one_line(edges)
