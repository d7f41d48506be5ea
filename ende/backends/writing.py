"""What the back ends share whose model writes out the entities: `generate` and `openai`."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ende.data.grounding import NORMALISERS, Normaliser, ground
from ende.data.types import Sentence, Status
from ende.method import Prediction
from ende.prompting.render import Prompter, one_line
from ende.prompting.replies import Reading
from ende.retriever.base import Demonstration


class Request(NamedTuple):
    sentence: Sentence
    demonstrations: Sequence[Demonstration]
    candidates: Sequence[str] = ()  # the proposed mentions, for a model that judges


@dataclass(frozen=True)
class Reply:
    text: str = ""
    status: Status = "ok"
    error: str | None = None
    prompt_tokens: int = 0
    reply_tokens: int = 0
    cached: bool = False


CUT_OFF = "The reply reached its length limit. Raise --max-tokens."


class WritingBackend(ABC):
    def __init__(
        self,
        k: int,
        prompter: Prompter,
        read_reply: Callable[[str], Reading],
        normalisers: Mapping[str, Normaliser] = NORMALISERS,
    ) -> None:
        self.counts: Counter[str] = Counter()
        self.k, self.prompter = k, prompter
        self._read_reply, self._normalisers = read_reply, normalisers

    @abstractmethod
    def predict(self, requests: Iterable[Request]) -> Iterator[Prediction]:
        """One prediction for each request, in order. It reads a bounded way ahead."""

    def interpret(self, sentence: Sentence, reply: Reply) -> Prediction:
        """Read a reply, ground it in its sentence and count it."""
        mentions, whole = self._read_reply(reply.text)
        entities, dropped = ground(sentence.text, mentions, self.prompter.labels, self._normalisers)
        spent = {"prompt tokens": reply.prompt_tokens, "reply tokens": reply.reply_tokens}
        self.counts.update({"dropped mentions": dropped, **({"cached replies": 1} if reply.cached else spent)})
        if reply.status == "ok" and not whole:
            found = f"is not a list of entities: {one_line(reply.text[:100])}" if reply.text.strip() else "is empty."
            return Prediction(entities, "unparsed", f"The reply {found}")
        return Prediction(entities, reply.status, reply.error)
