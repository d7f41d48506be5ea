"""What users are told when a model cannot be had. The hub is a small server on loopback."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ende.settings import ENGLISH_MODELS

COMMIT = "a" * 40


@pytest.fixture
def hub():
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.asked.append(self.path)
            self.send_response(404 if COMMIT in self.path else 401)
            self.send_header("X-Error-Code", "RevisionNotFound" if COMMIT in self.path else "GatedRepo")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def refusal(arguments, hub, tmp_path, **variables):
    """With an empty cache."""
    environment = {name: value for name, value in os.environ.items() if name in ("PATH", "PYTHONPATH")}
    environment |= {"HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", **variables}
    run = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)
    assert run.returncode == 1
    return run.stderr.splitlines()[-1]


def test_offline_every_missing_model_is_named(hub, tmp_path):
    message = refusal(["-m", "ende", "download"], hub, tmp_path, HF_HUB_OFFLINE="1")
    assert all(part in message for part in (*ENGLISH_MODELS, "ende download")) and not hub.asked


def test_a_gated_model_says_how_to_log_in(hub, tmp_path):
    message = refusal(["-m", "ende", "download", "--word-model", "a/b"], hub, tmp_path)
    assert message.startswith("ende: Cannot load the model 'a/b': it is gated") and "hf auth login" in message


def test_a_time_out_of_decades_still_reaches_the_hub(hub, tmp_path):
    message = refusal(["-m", "ende", "download"], hub, tmp_path, HF_HUB_ETAG_TIMEOUT="1500000000")
    assert "it is gated" in message


def test_the_pinned_revision_is_the_one_asked_for(hub, tmp_path):
    script = f"""
from ende.encoding.encoder import Encoder
from ende.settings import BuildSettings
Encoder(BuildSettings(word_model="a/b").resolved(), "cpu", pinned={{"a/b": "{COMMIT}"}}).revisions
"""
    assert "no longer has the revision" in refusal(["-c", script], hub, tmp_path)
    assert set(hub.asked) == {f"/a/b/resolve/{COMMIT}/config.json"}
