"""Models that version 0.1.0 trained, on a tiny BERT with random weights. Never write them anew.

found.jsonl is what it extracted from dev.jsonl with `finished`. `stopped` was interrupted at its first validation.
"""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from ende.baselines import load_method
from ende.baselines.checkpoint import Checkpoint
from ende.cli.app import app
from ende.data.formats import read_annotated

TRAIN = "cdap train train.jsonl --valid dev.jsonl --encoder tiny-bert --shots 2 --valid-episodes 3"


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("stored-0.1"), tmp_path / "stored"))


def ende(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


def test_a_released_model_finds_what_it_found():
    expected = read_annotated("found.jsonl")
    found = load_method("cdap", "finished").fit(read_annotated("train.jsonl")).extract_all(expected)
    assert [document.entities for document in found] == [document.entities for document in expected]
    assert sum(len(document.entities) for document in expected) > 15


def test_the_command_that_began_a_released_run_resumes_it_with_its_own_schedule():
    result = ende(f"{TRAIN} --out stopped --episodes 2 --method structshot --validate-every 5")
    assert "Resuming from step 5" in result.stderr
    assert Checkpoint(Path("stopped")).recipe().training.steps == 1000
    assert json.loads(Path("stopped/progress.json").read_text())["validations"][-1][0] > 5


def test_a_released_run_that_ended_is_not_trained_again():
    assert (
        "already trained" in ende(f"{TRAIN} --out finished --episodes 20 --encoder-rate 2e-3 --head-rate 2e-3").stderr
    )
