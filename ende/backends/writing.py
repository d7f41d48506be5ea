"""What the back ends share whose model writes out the entities: `generate` and `openai`."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ende.data.types import Sentence, Status
from ende.method import Prediction
from ende.prompting.grounding import FOLDS, Fold, ground
from ende.prompting.render import Prompt, Prompter, one_line
from ende.prompting.replies import Reading
from ende.retriever.base import Demonstration, Retriever
from ende.runtime.batching import chunks

RETRIEVAL_BATCH = 64

Query = tuple[Sentence, Sequence[Demonstration]]


@dataclass(frozen=True)
class Reply:
    text: str = ""
    status: Status = "ok"
    error: str | None = None
    prompt_tokens: int = 0
    reply_tokens: int = 0
    cached: bool = False


CUT_OFF = "The reply reached its length limit. Raise --max-tokens."


class WritingBackend:
    def __init__(
        self,
        retriever: Retriever,
        k: int,
        prompter: Prompter,
        read_reply: Callable[[str], Reading],
        folds: Mapping[str, Fold] = FOLDS,
    ) -> None:
        self.counts: Counter[str] = Counter()
        self.prompter = prompter
        self._retriever, self._k, self._read_reply, self._folds = retriever, k, read_reply, folds

    def prompts(self, sentences: Sequence[Sentence]) -> list[list[Prompt]]:
        return [[self.prompter.fit(*query)] for query in self.queries(sentences)]

    def queries(self, sentences: Iterable[Sentence]) -> Iterator[Query]:
        """Each sentence with its demonstrations, which are retrieved a batch at a time."""
        for batch in chunks(sentences, RETRIEVAL_BATCH):
            found = self._retriever.retrieve(batch, self._k) if self._k else [[] for _ in batch]
            yield from zip(batch, found, strict=True)

    def interpret(self, sentence: Sentence, reply: Reply) -> Prediction:
        """Read a reply, ground it in its sentence and count it."""
        mentions, whole = self._read_reply(reply.text)
        entities, dropped = ground(sentence.text, mentions, self.prompter.labels, self._folds)
        spent = {"prompt tokens": reply.prompt_tokens, "reply tokens": reply.reply_tokens}
        self.counts.update({"dropped mentions": dropped, **({"cached replies": 1} if reply.cached else spent)})
        if reply.status == "ok" and not whole:
            found = f"is not a list of entities: {one_line(reply.text[:100])}" if reply.text.strip() else "is empty."
            return Prediction(entities, "unparsed", f"The reply {found}")
        return Prediction(entities, reply.status, reply.error)
