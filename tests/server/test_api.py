import json
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from typer.testing import CliRunner

from ende import EndeError
from ende.cli.app import app
from ende.server import schemas
from ende.server.access import check_token
from tests.server.serving import MAX_BYTES, post, serving

HELD_OUT = Path(__file__).parents[1] / "data/held_out.jsonl"
QUERY = {"text": "She teaches at the University of Porto."}
TOKEN = "a-token-for-this-test"


@pytest.fixture(scope="module")
def quick(extractor):
    return extractor.using(backend="spans")


@pytest.fixture(scope="module")
def url(quick):
    with serving(quick) as address:
        yield address


def test_sixteen_clients_get_the_answers_of_the_command_line(sample_index, tmp_path):
    flags = ["--index", str(sample_index), "--backend", "spans"]
    command = [sys.executable, "-m", "ende", "serve", *flags, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            out = tmp_path / "out.jsonl"
            CliRunner().invoke(app, ["extract", str(HELD_OUT), *flags, "--out", str(out)], catch_exceptions=False)
            address = next(found[1] for line in server.stderr if (found := re.match(r"Serving on (\S+)", line)))
            with ThreadPoolExecutor(16) as clients:
                lines = HELD_OUT.read_bytes().splitlines()
                served = list(clients.map(lambda line: post(f"{address}/extract", data=line).json(), lines))
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.stderr.read()
    written = [json.loads(line) for line in out.read_bytes().splitlines()]
    scores = [[e.pop("score") for record in records for e in record["entities"]] for records in (served, written)]
    assert served == written
    assert scores[0] and scores[0] == pytest.approx(scores[1], abs=0.02)


def test_an_answer_keeps_the_clients_fields_and_fits_the_docs(url):
    record = post(f"{url}/extract", json={"id": 7, "tokens": ["We", "left", "Porto", "."]}).json()
    assert (record["id"], record["text"], record["status"]) == (7, "We left Porto .", "ok")
    assert [entity.text for entity in schemas.Record(**record).entities] == ["Porto"]
    assert post(f"{url}/extract", json={"text": ""}).json() == {"text": "", "status": "ok", "entities": []}


def test_prompts_come_with_scored_demonstrations(extractor):
    with serving(extractor) as address:
        prompts = schemas.Prompts(**post(f"{address}/prompt", json=QUERY).json()).prompts
    assert [each.prompt for each in prompts] == [each.text for each in extractor.prompts(QUERY["text"])]
    assert "semantic" in prompts[0].demonstrations[0].scores


@pytest.mark.parametrize("route", ["extract", "prompt"])
@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "not JSON"),
        (b'{"text": "caf\xe9"}', 400, "UTF-8"),
        (b'{"text": "\\ud83d"}', 400, "not JSON"),
        (b'{"text": "a", "id": NaN}', 400, "not JSON"),
        pytest.param(b"[" * 5000, 400, "recursion limit", id="deep"),
        (b'["a"]', 422, "JSON object"),
        (b'{"txt": "a"}', 422, "text"),
        (b'{"text": 3}', 422, "text"),
        pytest.param(b" " * (MAX_BYTES + 1), 413, "20,000 bytes", id="large"),
    ],
)
def test_a_bad_request_is_told_the_cause_and_the_server_goes_on(url, route, body, status, cause):
    answer = post(f"{url}/{route}", data=body)
    assert answer.status_code == status
    assert cause in answer.json()["detail"]
    assert post(f"{url}/{route}", json=QUERY).ok


def test_the_size_limit_holds_for_a_body_of_unstated_length(url):
    assert post(f"{url}/extract", data=iter([b" " * MAX_BYTES, b"{}"])).status_code == 413


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:1", "Host": "localhost:2"}, 403),
        ({"Origin": "http://other.example", "Host": "other.example"}, 403),
        ({"Origin": "http://localhost:2", "Host": "localhost:2"}, 200),
        ({"Host": "[::1]:2"}, 200),
    ],
)
def test_other_sites_are_turned_away(url, headers, status):
    assert post(f"{url}/extract", json=QUERY, headers=headers).status_code == status


def test_a_token_guards_both_routes(quick):
    with serving(quick, TOKEN) as address:
        for route in ("extract", "prompt"):
            for sent, status in ((None, 401), ("Bearer é", 401), (f"Bearer {TOKEN}", 200)):
                headers = {"Authorization": sent, "Host": "ner.example"}
                assert post(f"{address}/{route}", json=QUERY, headers=headers).status_code == status


@pytest.mark.parametrize(("host", "token"), [("0.0.0.0", None), ("::", None), ("", None), ("localhost", "short")])
def test_any_address_but_loopback_needs_a_good_token(host, token):
    check_token(host, TOKEN)
    with pytest.raises(EndeError, match="Set ENDE_TOKEN"):
        check_token(host, token)


def test_a_port_in_use_is_told_plainly():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(EndeError, match="Change --port"):
        CliRunner().invoke(app, ["serve", "--port", str(taken.getsockname()[1])], catch_exceptions=False)
