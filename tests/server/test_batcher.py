import asyncio
from dataclasses import replace

import pytest

from ende import Document, EndeError
from ende.server.batcher import MAX_BATCH, Batcher
from ende.server.callers import AbandonedError, SharedPipeline


class Recorder:
    def __init__(self):
        self.batches = []

    def __call__(self, documents, wanted):
        self.batches.append(len(documents))
        if any(document.text == "bad" for document in documents):
            raise EndeError("a bad document")
        return [replace(document, status="ok") for document in documents]


def ask(predictor, texts):
    async def together():
        batcher = Batcher(predictor)
        running = asyncio.create_task(batcher.run())
        answers = await asyncio.gather(*(batcher.extract(Document(text)) for text in texts), return_exceptions=True)
        running.cancel()
        return [getattr(answer, "text", str(answer)) for answer in answers]

    return asyncio.run(together())


def test_documents_that_arrive_together_share_a_batch():
    recorder, texts = Recorder(), [str(i) for i in range(MAX_BATCH + 3)]
    assert ask(recorder, texts) == texts
    assert recorder.batches == [MAX_BATCH, 3]


def test_a_bad_document_fails_alone():
    assert ask(Recorder(), ["a", "bad", "c"]) == ["a", "a bad document", "c"]


def test_the_documents_of_clients_that_have_left_are_dropped():
    async def leave_and_ask():
        batcher = Batcher(recorder)
        leaving = [asyncio.create_task(batcher.extract(Document("gone"))) for _ in range(20)]
        await asyncio.sleep(0)
        for client in leaving:
            client.cancel()
        running = asyncio.create_task(batcher.run())
        await batcher.extract(Document("here"))
        running.cancel()

    recorder = Recorder()
    asyncio.run(leave_and_ask())
    assert recorder.batches == [1]


def test_a_long_text_is_given_up_once_its_client_has_left(extractor, monkeypatch):
    encode, encoded = extractor.encoder.encode, []
    monkeypatch.setattr(extractor.encoder, "encode", lambda batch, **parts: encoded.extend(batch) or encode(batch))
    shared = SharedPipeline(extractor.using(backend="spans").pipeline)
    with pytest.raises(AbandonedError):
        shared.extract([Document("We flew to Oslo. " * 1000)], wanted=lambda: not encoded)
    assert 0 < len(encoded) < 500
