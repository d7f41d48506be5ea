"""Jobs and replies that version 0.1.0 stored, with the index in tests/index/format-1. Never write them anew.

live.jsonl stopped after three of four texts, the second of which failed. batch.jsonl has one open batch, whose
requests are in uploaded.jsonl.
"""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from ende import Document
from ende.backends.remote.endpoint import Endpoint
from ende.index import folder
from ende.jobs.batch import BatchJob
from ende.jobs.identity import run_identity
from ende.jobs.job import open_job
from ende.text.splitting import split
from tests.backends.scripted import Labeller

HERE = Path(__file__).parent


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(HERE / "stored-0.1", tmp_path, dirs_exist_ok=True)  # with the reply cache


@pytest.fixture
def labeller(stored, server, monkeypatch):
    """The stored state names an address, and the scripted server's port varies, so the client alone is redirected."""
    client = Endpoint.client
    monkeypatch.setattr(Endpoint, "client", lambda *arguments: client(*arguments).with_options(base_url=server.url))
    return Labeller("http://released.invalid/v1", k=2)


@pytest.fixture
def resume(stored, labeller):
    index = folder.load(shutil.copytree(HERE.parent / "index" / "format-1", stored / "index"))

    @contextmanager
    def resume(name, verb):
        texts = [Document(f"Name{i} {verb}.", fields={"id": i}) for i in range(4)]
        with open_job(texts, stored / name, None, run_identity(index.fingerprint, labeller.backend.settings)) as job:
            yield job
        records = [json.loads(line) for line in (stored / name).read_text().splitlines()]
        assert [record["entities"][0]["text"] for record in records] == [f"Name{i}" for i in range(4)]

    return resume


def test_a_stopped_job_resumes(resume, labeller, server):
    with resume("live.jsonl", "left") as job:
        assert job.left == 2
        job.run(labeller)
    assert server.paid == {"Name1 left.": 1, "Name3 left.": 1}


@pytest.mark.parametrize("rejected", [False, True])
def test_an_open_batch_is_collected(resume, labeller, server, stored, rejected):
    server.queue_words, server.queue_message = 0 if rejected else 9999, "Limit: 2,000,000 enqueued tokens."
    server.start_batch({"input_file_id": server.add_file((stored / "uploaded.jsonl").read_bytes())})
    server.queue_words = 9999
    with resume("batch.jsonl", "came") as job:
        batch = BatchJob(job, labeller.backend, split, labeller.requests)
        assert not batch.collect()
        server.end_batch(server.batches[-1])
        assert batch.collect()
        job.run(batch)
    assert server.paid == {f"Name{i} came.": 1 for i in (1, 2, 3)}


def test_cached_replies_are_found_but_not_those_without_an_answer(labeller, server):
    """A reply is kept under its prompt, so this asks with that version's template."""
    labeller = Labeller("http://released.invalid/v1", k=2, prompts=HERE / "prompts-0.1")
    results = labeller("Name0 left.", "Name0 came.", "Empty left.", "Prose left.", "Thought left.")
    assert {result.status for result in results} == {"ok"}
    assert set(server.paid) == {"Empty left.", "Prose left.", "Thought left."}
