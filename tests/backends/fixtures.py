"""Fixtures for every test that talks to an endpoint."""

import os

import pytest

from tests.backends.scripted import running


@pytest.fixture(autouse=True)
def own_cache_and_no_keys(monkeypatch, tmp_path):
    """Replies are cached in the test's folder. The exported models and Hugging Face's stay where they are."""
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ENDE_REPLY_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def server():
    with running() as server:
        yield server
