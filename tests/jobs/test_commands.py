"""`ende prompt`, `extract` and `batch` on a real index, as a user runs them."""

import json
import os
import random
import subprocess
import sys
import threading

import pytest
from typer.testing import CliRunner

from ende.cli.app import app
from ende.data.formats import read_annotated
from ende.pools import SAMPLE_POOL
from ende.prompting.budget import estimate_tokens
from tests.backends.scripted import completion, error, first_word, prompt_of

SENTENCE = "Alice joined the University of Oslo."
KEY = "sk-test-0123456789abcdef"


@pytest.fixture
def ende(sample_index):
    return lambda *arguments: CliRunner().invoke(app, [*map(str, arguments), "--index", str(sample_index)])


@pytest.fixture
def endpoint(server):
    return ["--model", "m", "--base-url", server.url]


def texts(folder, count):
    path = folder / "in.jsonl"
    path.write_text("".join(json.dumps({"id": i, "text": f"Name{i} left Paris."}) + "\n" for i in range(count)))
    return path


def test_the_prompt_that_is_shown_is_the_one_that_is_sent(ende, server, endpoint):
    shown = json.loads(ende("prompt", "--sentence", SENTENCE, "-k", 3, "--marks", "--json", "--explain").stdout)
    result = ende("extract", "--sentence", SENTENCE, "-k", 3, "--marks", "--backend", "openai", *endpoint)
    assert shown["prompt"] == prompt_of(server.requests[0])
    assert "Boundaries: " in shown["prompt"]
    assert [d["text"] in shown["prompt"] and len(d["scores"]) >= 4 for d in shown["demonstrations"]] == [True] * 3
    entity = {"start": 0, "end": 5, "text": "Alice", "type": "person", "match": "exact"}
    assert json.loads(result.stdout) == {"text": SENTENCE, "status": "ok", "entities": [entity]}
    assert "entities: 1, failures: 0, dropped mentions: 0, prompt tokens: 100, reply tokens: 10" in result.stderr


def test_a_prompt_needs_neither_torch_nor_the_client(sample_index):
    command = [sys.executable, "-X", "importtime", "-m", "ende", "prompt", "--index", sample_index, "--explain"]
    done = subprocess.run([*command, "--sentence", SENTENCE], capture_output=True, text=True, check=True)
    assert not {"torch", "openai", "transformers"} & {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert SENTENCE in done.stdout
    assert "semantic 0." in done.stdout


def test_any_status_but_ok_makes_the_exit_status_non_zero(ende, server, endpoint):
    server.script = lambda _: completion("")
    result = ende("extract", "--sentence", SENTENCE, "--backend", "openai", *endpoint)
    assert (result.exit_code, json.loads(result.stdout)["status"]) == (1, "unparsed")
    assert "failures: 1 (1 unparsed)" in result.stderr


def test_a_dry_run_sends_nothing_and_foretells_the_run(ende, server, endpoint, tmp_path):
    command = ["extract", texts(tmp_path, 5), "--out", tmp_path / "out.jsonl", "--backend", "openai", *endpoint]
    dry_run = [*command, "--dry-run", "--json", "--input-price", 2, "--output-price", 8]
    told = json.loads(ende(*dry_run).stdout)
    assert not server.requests
    assert not (tmp_path / "out.jsonl").exists()
    ende(*command)
    assert told["requests"] == len(server.requests) == 5
    assert told["prompt_tokens"] == sum(estimate_tokens(prompt_of(request)) for request in server.requests)
    assert told["cost"] == pytest.approx((told["prompt_tokens"] * 2 + told["reply_tokens"] * 8) / 1e6)
    assert json.loads(ende(*dry_run).stdout)["cost"] == 0
    assert ende(*command, "--concurrency", 2).exit_code == 0
    assert "another --model" in str(ende(*command, "--model", "other").exception)


def test_a_local_back_end_resumes_too(ende, tmp_path):
    command = ["extract", texts(tmp_path, 4), "--backend", "spans", "--out", out := tmp_path / "out.jsonl"]
    ende(*command)
    whole = out.read_text()
    out.write_text(whole[: len(whole) // 2 + 9])
    assert "2 are left" in ende(*command).stderr
    assert [json.loads(line)["id"] for line in out.read_text().splitlines()] == [0, 1, 2, 3]


def test_batch_commands(ende, server, endpoint, tmp_path):
    arguments = [texts(tmp_path, 5), "--out", tmp_path / "out.jsonl", *endpoint]
    assert ende("batch", "submit", *arguments).exit_code == 0
    assert ende("batch", "collect", *arguments).exit_code == 3
    server.end_batch(server.batches[0], finished=3)
    assert "(1 failed)" in ende("batch", "collect", *arguments).stderr
    assert "Texts: 5, entities: 5" in ende("extract", "--backend", "openai", *arguments).stderr
    assert server.paid.total() == 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either files or --sentence"),
        (["missing.txt"], "no such file"),
        (["--sentence", "Hi.", "--backend", "openai"], "needs --model"),
        (["--sentence", "Hi.", "--base-url", "http://localhost/v1"], "Add --backend openai"),
        (["--sentence", "Hi.", "--method", "proto"], "--support"),
    ],
)
def test_mistakes_are_explained(ende, arguments, message):
    assert message in str(ende("extract", *arguments).exception)


def test_a_long_flaky_run_survives_three_kills(sample_index, server, endpoint, tmp_path):
    chance, kill_at, due = random.Random(0), [500, 1100, 1700], threading.Event()

    def flaky(request):
        if kill_at and len(server.paid) >= kill_at[0]:
            due.set()
        return error(chance.choice([429, 500, 503]), f"Busy, {KEY}.") if chance.random() < 0.2 else first_word(request)

    server.script, out = flaky, tmp_path / "out.jsonl"
    command = [sys.executable, "-m", "ende", "extract", texts(tmp_path, 2000), "--index", sample_index, "--out", out]
    command += ["--backend", "openai", *endpoint, "--api-key-env", "KEY", "-k", "0"]  # retrieval would add a minute
    with (tmp_path / "log").open("w") as log:
        options = {"stdout": log, "stderr": log, "env": os.environ | {"KEY": KEY, "OPENAI_LOG": "info"}}
        while kill_at:
            with subprocess.Popen(command, **options) as process:
                while not due.wait(0.1):
                    assert process.poll() is None, (tmp_path / "log").read_text()
                process.kill()
            kill_at.pop(0)
            due.clear()
            assert 0 < len(out.read_text().splitlines()) < 2000
        # Now and then a text fails all six attempts, and the same command tries it anew.
        assert any(subprocess.run(command, **options).returncode == 0 for _ in range(2))
    records = [json.loads(line) for line in out.read_text().splitlines()]
    assert [(r["id"], r["entities"][0]["text"]) for r in records] == [(i, f"Name{i}") for i in range(2000)]
    assert server.paid.total() <= 2000 + 3 * 8
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_results_among_the_texts_are_not_read_back_and_users_fields_stay(ende, tmp_path):
    (tmp_path / "in.csv").write_text("text,status\nAda left Paris.,failed\n")
    for name in ("a.jsonl", "a.jsonl", "b.jsonl"):
        assert ende("extract", tmp_path, "--out", tmp_path / name, "--backend", "spans").exit_code == 0
        [record] = map(json.loads, (tmp_path / name).read_text().splitlines())
        assert (record["status"], record["ende_status"]) == ("failed", "ok")


def test_an_index_gives_its_pool_back(sample_index, tmp_path):
    def mentions(path):
        return [(entity.text, entity.type) for document in read_annotated(path) for entity in document.entities]

    assert CliRunner().invoke(app, ["convert", str(sample_index), str(tmp_path / "pool.inline")]).exit_code == 0
    assert mentions(tmp_path / "pool.inline") == mentions(SAMPLE_POOL)
