"""The stages that take a text to its entities, in order.

segment -> encode -> propose -> retrieve and vote -> judge -> decide -> rules     t5, spans (no judge), --role judge
segment -> encode -> propose -> retrieve -> prompt and ground -> rules            openai and generate
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from ende.backends.choice import open_backend
from ende.backends.writing import Request, WritingBackend
from ende.data.types import Document, Sentence, Status
from ende.encoding.encoder import EncodedSentence, Encoder
from ende.index.contents import Index
from ende.judge.calibration import calibrate_judge
from ende.judge.chat import ChatJudge
from ende.judge.doubt import worth_asking
from ende.judge.fusion import Fusion
from ende.judge.judge import Case, Judge, open_judge
from ende.method import Prediction, predict_documents
from ende.pools import sentences_of
from ende.prompting.render import Prompt
from ende.proposer.decision import Decision, entities, readings, scorer_logits
from ende.proposer.proposals import Proposals, Query
from ende.proposer.proposer import Proposer
from ende.retriever.retriever import Retriever
from ende.rules.rules import Rules
from ende.runtime.batching import chunks
from ende.runtime.cores import one_ahead, without_blas_threads
from ende.settings import RunSettings
from ende.text.blobs import has_words
from ende.text.reading import Reader
from ende.text.sharing import LEAST_RUNNER_UP

BATCH_SENTENCES = 128  # enough to find sentences of like length
RETRIEVAL_BATCH = 64  # fewer, so that an endpoint soon has work
_UNREADABLE = (
    "This index's word model cannot read the text's script. Build an index for its language with --lang, "
    "or use --backend openai."
)


class Pipeline:
    def __init__(self, index: Index, settings: RunSettings, encoder: Encoder) -> None:
        self.index, self.settings, self.encoder = index, settings, encoder

    def extract_all(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Segments each document, predicts its sentences, and moves their entities to the document's offsets."""
        return predict_documents(documents, self.segment, self.predict, self.amend)

    def segment(self, document: Document) -> list[Sentence]:
        return sentences_of(document, self.index.manifest.settings, self.reader.read)

    def amend(self, document: Document, sentences: Sequence[Sentence]) -> Document:
        """The rules have the last word. A text that the model could not read must not pass for one without entities."""
        if not self.writer:
            # Evidence from the rest of the document has added entities, with scores of their own.
            passed = tuple(entity for entity in document.entities if (entity.score or 0) >= self.threshold)
            document = replace(document, entities=passed)
            if not self.encoder.can_read(sentences):
                document = replace(document, entities=(), status="failed", error=_UNREADABLE)
        return self.rules.apply(document, sentences)

    def predict(self, sentences: Iterable[Sentence]) -> Iterator[Prediction]:
        """One prediction for each sentence, in order. It reads a bounded way ahead."""
        if self.writer:
            yield from self.writer.predict(self.requests(sentences))
            return
        _ = self.proposer  # if the index has nothing to propose with, that is told before any work
        # The sentence model's vector serves only to retrieve demonstrations.
        encode = partial(self.encoder.encode, vector=bool(self.judge or self.chat_judge))
        # The later stages spend much of their time in Python, so the next batch is encoded meanwhile.
        for encoded in one_ahead(encode, chunks(sentences, BATCH_SENTENCES)):
            with without_blas_threads():
                proposed = self._with_proposals(encoded)
                voted = self.vote(proposed)
                judged = self.chat_judge.judge(voted) if self.chat_judge else self.ask_judge(voted)
            yield from map(self.decide, judged)

    def propose(self, sentences: Sequence[Sentence]) -> list[Query]:
        """Encodes each sentence, once, and finds the spans that may be entities."""
        return self._with_proposals(self.encoder.encode(sentences))

    def _with_proposals(self, encoded: Sequence[EncodedSentence]) -> list[Query]:
        return list(map(Query, encoded, self.proposer.propose(encoded), strict=True))

    def vote(self, queries: Sequence[Query]) -> list[Query]:
        """The types' names and the pool's nearest mentions join the span model in typing each proposal."""
        classes, names = self.index.classes, self.proposer.enumerator.names
        voted = []
        for query, votes in zip(queries, self.retriever.vote(queries), strict=True):
            logits = scorer_logits(query.proposals, votes, classes, names)
            voted.append(_retyped(query, self.decision.type_logits(query.proposals, logits, classes)))
        return voted

    def ask_judge(self, queries: Sequence[Query]) -> list[Query]:
        """T5 is asked about the proposals whose type is still in doubt, and shown demonstrations."""
        judged = list(queries)
        if not self.judge:
            return judged
        asked = [i for i, query in enumerate(queries) if len(self.doubtful(query))]
        verdicts = self.judge.ask(self._cases([queries[i] for i in asked], self.judge.k))
        for i, verdict in zip(asked, verdicts, strict=True):
            rows, type_logits = self.doubtful(queries[i]), queries[i].proposals.type_logits.copy()
            type_logits[rows] = self.fusion.type_logits(type_logits[rows], verdict)
            judged[i] = _retyped(queries[i], type_logits)
        return judged

    def decide(self, query: Query) -> Prediction:
        """Gives each proposal its likeliest type, and keeps those that pass the threshold."""
        allowed = partial(self.index.non_words.allows, sentence=query.encoded.sentence)
        scored = filter(allowed, entities(query.proposals, self.index.classes))
        kept = [entity for entity in scored if (entity.score or 0) >= self.threshold]
        runners_up = filter(allowed, readings(query.proposals, self.index.classes, LEAST_RUNNER_UP))
        in_characters = query.encoded.sentence.in_characters
        status: Status = "failed" if query.error else "ok"
        return Prediction(tuple(map(in_characters, kept)), status, query.error, tuple(map(in_characters, runners_up)))

    def doubtful(self, query: Query) -> np.ndarray:
        """The proposals to ask T5 about."""
        if not has_words(query.encoded.sentence.tokens):
            return np.zeros(0, int)
        return worth_asking(query.proposals, len(query.encoded.sentence), self.threshold)

    def _cases(self, queries: Sequence[Query], k: int) -> list[Case]:
        return [
            Case.of(query, self.doubtful(query), demonstrations, self.index.classes)
            for query, demonstrations in zip(queries, self.retriever.retrieve(queries, k), strict=True)
        ]

    def requests(self, sentences: Iterable[Sentence]) -> Iterator[Request]:
        """What a model that writes is asked: each sentence with its demonstrations. A chat judge is asked less."""
        if judge := self.chat_judge:
            yield from judge.requests(judge.held_out)
            for batch in chunks(sentences, BATCH_SENTENCES):
                yield from judge.requests(list(filter(judge.is_in_doubt, self.vote(self.propose(batch)))))
            return
        k = self.writer.k if self.writer and self.index.has_examples else 0
        for batch in chunks(sentences, RETRIEVAL_BATCH):
            retrieved = self.retriever.retrieve(self._for_retrieval(batch), k) if k else [[] for _ in batch]
            yield from map(Request, batch, retrieved, strict=True)

    def _for_retrieval(self, sentences: Sequence[Sentence]) -> list[Query]:
        """Only the models whose output the retriever reads are run."""
        needs = self.retriever.selector.needs
        if needs == "proposals":
            return self.propose(sentences)
        encoded = self.encoder.encode(sentences, words=False, vector=needs == "vector")
        return [Query(item, Proposals.none()) for item in encoded]

    def prompts(self, sentences: Sequence[Sentence]) -> list[list[Prompt]]:
        """For each sentence, the prompts that `predict` would give a model."""
        if self.writer:
            return [[self.writer.prompter.fit(*request)] for request in self.requests(sentences)]
        if self.chat_judge:
            requests = self.chat_judge.requests(self.vote(self.propose(sentences)))
            return [[self.chat_judge.model.prompter.fit(*request)] for request in requests]
        if self.judge:
            cases = self._cases(self.vote(self.propose(sentences)), self.judge.k)
            return [self.judge.prompts(case) for case in cases]
        return [[] for _ in sentences]

    # Each stage is opened when it is first needed.

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.index.conventions, self.encoder.is_word)

    @cached_property
    def rules(self) -> Rules:
        return Rules(self.index.files, self.reader, self.index.manifest.nested)

    @cached_property
    def proposer(self) -> Proposer:
        return self.index.open_proposer(self.encoder.general)

    @cached_property
    def retriever(self) -> Retriever:
        return Retriever(self.index, self.settings.retriever)

    @cached_property
    def decision(self) -> Decision:
        return self.index.decision

    @cached_property
    def backend(self) -> WritingBackend | None:
        return open_backend(self.index.manifest.labels, self.settings)

    @property
    def writer(self) -> WritingBackend | None:
        """The back end, if what it writes are the entities."""
        return self.backend if self.settings.role == "write" else None

    @cached_property
    def chat_judge(self) -> ChatJudge | None:
        if self.writer or not self.backend:
            return None
        return ChatJudge(self.backend, self.index, self.encoder.encode, self.retriever.retrieve)

    @cached_property
    def judge(self) -> Judge | None:
        return open_judge(self.index, self.settings)

    @cached_property
    def fusion(self) -> Fusion:
        """The index holds that of the judge that it was built with. Any other is calibrated now."""
        assert self.judge
        if self.judge.identity == self.index.manifest.judge:
            return self.index.table("judge", Fusion)
        return calibrate_judge(self.judge, self.index, self.encoder.encode, self.retriever.retrieve)

    @property
    def threshold(self) -> float:
        if self.settings.threshold is not None:
            return self.settings.threshold
        return float((self.fusion if self.judge else self.decision).threshold[0])

    @property
    def counts(self) -> Counter[str]:
        """Running totals, named as the closing summary prints them: "prompt tokens" and so on."""
        return self.backend.counts if self.backend else Counter()


def _retyped(query: Query, type_logits: np.ndarray) -> Query:
    return query._replace(proposals=replace(query.proposals, type_logits=type_logits))
