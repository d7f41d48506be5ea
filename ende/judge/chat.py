"""A chat model as the judge: which sentences are put to it, and what is made of its replies."""

from collections.abc import Callable, Sequence
from functools import cached_property

from ende.backends.writing import Request, WritingBackend
from ende.console import note
from ende.data.types import Sentence, Span
from ende.encoding.encoder import EncodedSentence
from ende.errors import EndeError
from ende.index.contents import Index
from ende.judge.calibration import sample_sentences
from ende.judge.judge import NO_JUDGE_FOR_STUDENT
from ende.judge.trust import Listing, Trust, candidates, expected_errors, least_errors
from ende.method import Prediction
from ende.proposer.calibration import HeldOut
from ende.proposer.proposals import Query
from ende.retriever.base import Demonstration
from ende.text.blobs import has_words


class ChatJudge:
    def __init__(
        self,
        model: WritingBackend,
        index: Index,
        encode: Callable[[Sequence[Sentence]], list[EncodedSentence]],
        retrieve: Callable[[Sequence[Query], int], list[list[Demonstration]]],
    ) -> None:
        if index.is_student:
            raise EndeError(NO_JUDGE_FOR_STUDENT)
        if not (index.has_examples and len(index.table("held_out", HeldOut).gold)):
            raise EndeError(
                "A judge is weighed by how it does on annotated sentences, and this index has too few. "
                "Annotate some, or use --role write."
            )
        self.model, self._index, self._encode, self._retrieve = model, index, encode, retrieve
        self._threshold = float(index.decision.threshold[0])

    def is_in_doubt(self, query: Query) -> bool:
        if not has_words(query.encoded.sentence.tokens):
            return False
        return expected_errors(query.proposals, self._threshold) >= self._least_errors

    def requests(self, queries: Sequence[Query]) -> list[Request]:
        requests = []
        for query, demonstrations in zip(queries, self._retrieve(queries, self.model.k), strict=True):
            sentence, spans = query.encoded.sentence, query.proposals.spans[candidates(query.proposals)].tolist()
            mentions = dict.fromkeys(sentence.mention(Span(start, end, "")) for start, end in spans)
            requests.append(Request(sentence, demonstrations, list(mentions)))
        return requests

    def judge(self, queries: Sequence[Query]) -> list[Query]:
        judged = list(queries)
        asked = [i for i, query in enumerate(queries) if self.trust and self.is_in_doubt(query)]
        answers = self.model.predict(self.requests([queries[i] for i in asked]))
        for i, answer in zip(asked, answers, strict=True):
            if answer.status == "failed":  # asking again may mend this, so the sentence must not pass for done
                judged[i] = queries[i]._replace(error=answer.error)
            elif _is_usable(answer):
                listing = Listing.of(answer, queries[i], self._index.classes)
                proposals = self.trust.apply(queries[i].proposals, listing, self._index.manifest.nested)
                judged[i] = queries[i]._replace(proposals=proposals)
            else:
                self.model.counts["unusable verdicts"] += 1
        return judged

    @cached_property
    def held_out(self) -> list[Query]:
        """Pool sentences as if they were new: without the mentions that the span model would have missed."""
        table = self._index.table("held_out", HeldOut)
        queries = sample_sentences(table).queries(self._index.pool, self._encode)
        return [query._replace(proposals=query.proposals.rows(query.proposals.probability > 0)) for query in queries]

    @cached_property
    def trust(self) -> Trust:
        answers = list(self.model.predict(self.requests(self.held_out)))
        failed = [answer for answer in answers if answer.status == "failed"]
        if 2 * len(failed) > len(answers):
            raise EndeError(f"The judge could not be tried on the pool. {failed[0].error}")
        usable = [(query, answer) for query, answer in zip(self.held_out, answers, strict=True) if _is_usable(answer)]
        listings = [Listing.of(answer, query, self._index.classes) for query, answer in usable]
        trust = Trust.calibrate([query for query, _ in usable], listings, self._index.classes) if usable else Trust()
        if not trust:
            note(f"On {len(answers)} pool sentences the judge added nothing to the span model, so it is asked no more.")
        return trust

    @cached_property
    def _least_errors(self) -> float:
        return least_errors(self.held_out, self._threshold)


def _is_usable(answer: Prediction) -> bool:
    """A small model often lists its entities and then repeats itself until it is cut off."""
    return answer.status == "ok" or (answer.status == "truncated" and bool(answer.entities))
