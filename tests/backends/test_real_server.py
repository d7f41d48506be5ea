"""SmolLM2 behind `transformers serve`. A model this small proves the protocol, not the accuracy."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ende import EndeError
from tests.backends.scripted import Labeller

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        host, port = free.getsockname()
    log = tmp_path_factory.mktemp("serve") / "log"
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL, "--host", host, "--port", str(port)]
    with log.open("w") as out:
        process = subprocess.Popen([*command, "--device", "cpu", "--dtype", "float32"], stdout=out, stderr=out)
    try:
        deadline = time.monotonic() + 300
        while not listens(host, port):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield f"http://{host}:{port}/v1"
    finally:
        process.terminate()
        process.wait()


def listens(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def test_replies_come_back_grounded_and_counted(url):
    labeller = Labeller(url, model=MODEL, max_tokens=40, k=3)
    results = labeller("Tom left .", "Sue flew to Oslo .")
    assert all(result.status in ("ok", "truncated", "unparsed") for result in results)
    entities = [(entity, result.text) for result in results for entity in result.entities]
    assert entities, results
    assert all(entity.text == text[entity.start : entity.end] for entity, text in entities)
    assert labeller.backend.counts["prompt tokens"] > 200
    assert 0 < labeller.backend.counts["reply tokens"] <= 80


def test_a_wrong_model_stops_the_run(url):
    with pytest.raises(EndeError, match="--model"):
        Labeller(url, model="wrong")("Tom left .")


def test_its_overflow_is_recognised(url):
    [result] = Labeller(url, model=MODEL, context_window=99_999, k=1)("7" * 9000)
    assert result.status == "failed"
    assert "larger window" in result.error
