import asyncio
from dataclasses import replace

from ende import Document, EndeError
from ende.server.batcher import MAX_BATCH, Batcher


class Recorder:
    def __init__(self):
        self.batches = []

    def extract_all(self, documents):
        self.batches.append(len(documents))
        for document in documents:
            if document.text == "bad":
                raise EndeError("a bad document")
            yield replace(document, status="ok")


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
