import json
import os
import shutil
import subprocess
import sys

import pytest

from ende import Extractor

HEAVY = {"torch", "transformers", "sentence_transformers", "torch_geometric", "openai", "spacy", "stanza"}


def ende(*arguments, options=()):
    return subprocess.run(
        [sys.executable, *options, "-m", "ende", *map(str, arguments)], capture_output=True, text=True
    )


@pytest.mark.parametrize("command", ["--help", "prompt", "extract"])
def test_queries_import_no_torch(sample_index, command):
    arguments = [] if command == "--help" else ["--index", sample_index, "--sentence", "Ada saw Rome."]
    run = ende(command, *arguments, options=["-X", "importtime"])
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 0
    assert "typer" in imported
    assert not imported & HEAVY


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        ('{"text": "Ada", "entities": []}\n{"text": ', "pool.jsonl:2"),
        ('{"text": "Ada", "entities": [{"start": 0, "end": 9, "type": "person"}]}', "pool.jsonl:1"),
        ("", "no annotated text"),
        ('{"text": "It rained.", "entities": []}', "no entities"),
    ],
)
def test_a_bad_pool_gets_one_message_and_the_index_stays(sample_index, extractor, tmp_path, content, cause):
    index, pool = shutil.copytree(sample_index, tmp_path / "index"), tmp_path / "pool.jsonl"
    if content is not None:
        pool.write_text(content)
    run = ende("build-index", pool, "--index", index)
    [message] = run.stderr.splitlines()
    assert (run.returncode, run.stdout) == (1, "")
    assert cause in message
    assert Extractor.load(index).fingerprint == extractor.fingerprint


def test_a_missing_index_says_how_to_build_one(tmp_path):
    run = ende("extract", "--sentence", "Ada", "--index", tmp_path / "none")
    [message] = run.stderr.splitlines()
    assert run.returncode == 1
    assert "ende build-index" in message


def test_info_describes_an_index(sample_index, extractor):
    described = json.loads(ende("info", sample_index, "--json").stdout)
    assert described["index"]["syntax"] == "builtin"
    assert described["sentences"] == len(extractor.index.pool)
    assert "word model: google/flan-t5-base" in ende("info", sample_index).stdout


def test_a_first_build_prints_only_its_own_messages(tmp_path):
    """With nothing exported yet, it loads the libraries that warn, and report leaks at the exit."""
    from huggingface_hub.constants import HF_HUB_CACHE

    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "HF_HUB_CACHE": HF_HUB_CACHE}
    small = ["--word-model", "sentence-transformers/all-MiniLM-L6-v2", "--syntax", "none"]
    command = [sys.executable, "-m", "ende", "build-index", "--sample", "--index", tmp_path / "index", *small]
    printed = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stderr
    assert {line.split()[0] for line in printed.splitlines()} == {"Preparing", "Built"}
