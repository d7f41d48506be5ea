"""The judge's prompt: the four parts, kept short, and a sentence to complete for each proposed span."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import fmean

import jinja2

from ende.data.types import Sentence, Span
from ende.errors import EndeError
from ende.judge.likelihood import Question
from ende.prompting.render import boundary_marks, one_line
from ende.retriever.base import Demonstration

_MOST_EXAMPLES, _MOST_EXAMPLE_WORDS = 6, 6
_LEAST_ROOM = 16  # tokens

Example = tuple[str, dict[str, str]]  # a type, and one of its mentions


def _words(sentence: Sentence, start: int, end: int) -> str:
    return one_line(" ".join(token[:100] for token in sentence.tokens[start:end]))


def _examples(demonstrations: Sequence[Demonstration], query: Sentence, types: Collection[str]) -> list[Example]:
    """A short mention of each of `types`, from each demonstration in turn; first those sharing words with the query.

    Several of one type would draw every answer towards it.
    """
    present = {token.lower() for token in query.tokens}

    def ranked(sentence: Sentence) -> list[tuple[Sentence, Span]]:
        def foreign(entity: Span) -> float:
            return fmean(token.lower() not in present for token in sentence.tokens[entity.start : entity.end])

        short = [entity for entity in sentence.entities if entity.end - entity.start <= _MOST_EXAMPLE_WORDS]
        return [(sentence, entity) for entity in sorted(short, key=foreign) if entity.type in types]

    examples: dict[str, dict[str, str]] = {}
    for turn in zip_longest(*(ranked(demonstration.sentence) for demonstration in demonstrations)):
        for sentence, entity in filter(None, turn):
            shown = {"text": _words(sentence, entity.start, entity.end), "marks": boundary_marks(sentence, entity)}
            examples.setdefault(entity.type, shown)
    return list(examples.items())[:_MOST_EXAMPLES]


@dataclass(frozen=True)
class Questioner:
    template: jinja2.Template
    labels: Mapping[str, str]
    names: Mapping[str, str]  # each type as the prompt words it
    count_tokens: Callable[[str], int]
    window: int

    def questions(
        self,
        sentence: Sentence,
        spans: Sequence[Sequence[int]],
        demonstrations: Sequence[Demonstration],
        contenders: Collection[str],
    ) -> list[Question]:
        """One question, unless the sentence overflows the window. `spans` are sorted, and stems follow their order."""
        examples = [(self.names[type_], shown) for type_, shown in _examples(demonstrations, sentence, contenders)]
        return list(self._about(sentence, 0, len(sentence), spans, examples))

    def has_room(self) -> bool:
        """Whether the bare names of the types leave room for a part of a sentence."""
        bare = self.template.render(examples={}, labels=dict.fromkeys(self.names.values(), ""), sentence="")
        return self.count_tokens(bare) + _LEAST_ROOM <= self.window

    def _about(
        self, sentence: Sentence, low: int, high: int, spans: Sequence[Sequence[int]], examples: list[Example]
    ) -> Iterator[Question]:
        stems = [f"{_words(sentence, start, end)} is a" for start, end in spans if low <= start < high]
        described = {self.names[type_]: one_line(description) for type_, description in self.labels.items()}
        # Demonstrations give way first, then descriptions. The test sentence is then asked about in halves.
        attempts = [(examples[:n], described) for n in range(len(examples), -1, -1)] + [
            ([], dict.fromkeys(described, ""))
        ]
        for shown, labels in attempts:
            prompt = self.template.render(examples=dict(shown), labels=labels, sentence=_words(sentence, low, high))
            if self.count_tokens(prompt) <= self.window:
                yield Question(prompt, stems)
                return
        if high - low == 1:
            raise EndeError(
                f"The prompt's {len(described)} types do not fit a window of {self.window} tokens. "
                "Raise --context-window, or use --backend spans."
            )
        yield from self._about(sentence, low, (low + high) // 2, spans, examples)
        yield from self._about(sentence, (low + high) // 2, high, spans, examples)
