"""The whole of each baseline, on a small real encoder."""

import json
from dataclasses import replace

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file
from transformers import AutoModel
from typer.testing import CliRunner

from ende.baselines import load_method
from ende.baselines.checkpoint import Checkpoint
from ende.baselines.model import Baseline
from ende.baselines.settings import PAPER_PRESET, ModelSettings, TrainSettings
from ende.baselines.training import rate_share, train
from ende.cli.app import app
from ende.data.types import Document, Sentence, Span
from ende.errors import EndeError
from tests.evaluation.corpus import corpus, write

SMALL = ModelSettings(encoder="sentence-transformers/all-MiniLM-L6-v2", frozen_layers=5)
SHORT = TrainSettings(steps=4, warmup=1, validate_every=2, valid_episodes=2, episodes=4, shots=1)
FLAGS = ["--encoder", SMALL.encoder, "--frozen-layers", 5, "--shots", 2, "--valid-episodes", 3, "--episodes", 40]


def ende(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    return write(folder / "train.jsonl", corpus(60)), write(folder / "dev.jsonl", corpus(30, seed=1))


@pytest.fixture(scope="module")
def trained(files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for method, steps in (("cdap", 40), ("structshot", 3), ("proto", 3)):
        schedule = ["--steps", steps, "--warmup", 2, "--method", method]
        ende("cdap", "train", files[0], "--valid", files[1], "--out", folder / method, *FLAGS, *schedule)
    return folder


@pytest.fixture(scope="module")
def cdap(trained):
    return load_method("cdap", trained / "cdap")


def test_every_method_learns_and_runs_on_the_same_draws(files, trained):
    folders = {"cdap": "cdap", "proto": "proto", "nnshot": "structshot", "structshot": "structshot"}
    methods = [f"--method={name}={trained / folder}" for name, folder in folders.items()]
    result = ende("evaluate", "--train", files[0], "--test", files[1], "--shots", 4, "--runs", 2, "--json", *methods)
    summary = json.loads(result.stdout)
    assert summary["f1"] > 0.8
    assert [other["f1"] > 0.5 for other in summary["others"].values()] == [True] * 3


def test_episodes_from_the_command_line(trained, tmp_path):
    part = {"seq_ins": [["Alan", "Turing", "wrote", "7"]], "seq_outs": [["B-who", "I-who", "O", "O"]]}
    (tmp_path / "e.json").write_text(json.dumps({"Made": [{"support": part, "batch": part}] * 2}))
    result = ende("evaluate", "--episodes", tmp_path / "e.json", "--method=cdap", "--model", trained / "cdap", "--json")
    assert [run["scores"]["recall"] for run in json.loads(result.stdout)["runs"]] == [1, 1]


def test_a_trained_cdap_runs_in_extract(files, trained):
    flags = ["--method", "cdap", "--model", trained / "cdap", "--support", files[1], "--json"]
    record = json.loads(ende("extract", "--sentence", "Marie Curie flew to Oslo 5", *flags).stdout)
    assert [(e["text"], e["type"]) for e in record["entities"]] == [("Marie Curie", "person"), ("Oslo", "city")]


def test_packed_and_cached_states_equal_the_plain_models(monkeypatch):
    monkeypatch.setattr("ende.baselines.encoder.fast_dtype", lambda device: torch.float32)
    encoder, plain = Baseline(SMALL, "cpu").encoder.eval(), AutoModel.from_pretrained(SMALL.encoder)
    sentences = [Sentence.from_tokens(document.text.split()) for document in corpus(14)]
    expected = torch.cat([plain(**encoder.tokenizer(s.text, return_tensors="pt"))[0][0, 1:-1] for s in sentences])
    encoder.cache = {}
    for _ in range(2):
        torch.testing.assert_close(encoder(sentences).states, expected, atol=1e-4, rtol=0)
    assert len(encoder.cache) == 14


def test_a_result_depends_on_neither_its_batch_nor_gold_labels(cdap):
    predictor, queries = cdap.fit(corpus(10), 0), corpus(4, seed=2)
    together = [document.entities for document in predictor.extract_all(queries)]
    assert together == [next(predictor.extract_all([replace(query, entities=())])).entities for query in queries]
    assert all(together)


def test_odd_text(cdap):
    texts = ["", "\u200b \u200b", "[SEP] " + "x1" * 500, " ".join(["zq9zq9"] * 150)]  # the last is over 512 pieces
    results = list(cdap.fit(corpus(5), 0).extract_all(map(Document, texts)))
    assert [(document.text, document.status) for document in results] == [(text, "ok") for text in texts]


def test_the_support_set_decides_whether_entities_may_nest(cdap):
    nested = Document.from_tokens(["Oslo", "Council"], [Span(0, 2, "body"), Span(0, 1, "city")])
    assert not cdap.fit(corpus(5), 0).memory.nested
    assert cdap.fit([*corpus(5), nested], 0).memory.nested


def test_support_sets_that_cannot_be_used(cdap):
    with pytest.raises(EndeError, match="no entities"):
        cdap.fit([Document("nothing")], 0)
    with pytest.raises(EndeError, match="at most 20,000"):
        cdap.fit(corpus(5) * 1000, 0)


def test_each_ablation_changes_the_loss():
    model = Baseline(SMALL, "cpu").eval()

    def loss(**change):
        model.head.settings = replace(SMALL, **change)
        return model.loss(corpus(5), corpus(2, seed=1)).item()

    switches = ("token_weight", "span_weight", "consistency_weight", "divide_o", "adaptive", "cross_attention")
    assert loss() == loss()
    assert len({loss(), *(loss(**{name: 0}) for name in switches)}) == 1 + len(switches)


def test_a_resumed_run_equals_an_unbroken_one(files, tmp_path, monkeypatch):
    def run(name, settings=SHORT):
        return train(files[:1], files[1:], tmp_path / name, SMALL, settings)

    def save_and_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    save = Checkpoint.save
    monkeypatch.setattr(Checkpoint, "finish", lambda *_: None)  # keeps the last weights to compare
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoint, "save", save_and_stop)
        run("broken")
    assert run("broken").validations == run("whole").validations
    torch.testing.assert_close(*(load_file(tmp_path / name / "resume.safetensors") for name in ("broken", "whole")))
    with pytest.raises(EndeError, match="other data or settings"):
        run("whole", replace(SHORT, seed=1))


def test_training_stops_when_validation_stalls(files, tmp_path):
    idle = replace(SHORT, steps=20, validate_every=1, patience=2, encoder_rate=0, head_rate=0)
    assert train(files[:1], files[1:], tmp_path / "m", SMALL, idle).step == 3
    assert sorted(p.name for p in (tmp_path / "m").iterdir()) == ["progress.json", "recipe.json", "weights.safetensors"]


def test_wrong_folders_are_refused(files, trained, tmp_path):
    with pytest.raises(EndeError, match="holds other files"):
        train(files[:1], files[1:], files[0].parent, SMALL, SHORT)
    with pytest.raises(EndeError, match="holds a proto model"):
        load_method("cdap", trained / "proto")
    with pytest.raises(EndeError, match="not a trained model"):
        load_method("cdap", tmp_path)
    (tmp_path / "recipe.json").write_bytes((trained / "cdap" / "recipe.json").read_bytes())
    (tmp_path / "weights.safetensors").write_bytes(b"cut short")
    with pytest.raises(EndeError, match="damaged"):
        load_method("cdap", tmp_path)


def test_the_paper_preset_trains_every_layer_and_yields_to_flags(files, tmp_path):
    flags = ["--encoder", SMALL.encoder, "--episodes", 1, "--valid-episodes", 1, "--steps", 1, "--shots", 1]
    ende("cdap", "train", files[0], "--valid", files[1], "--out", tmp_path / "m", "--preset", "paper", *flags)
    recipe = Checkpoint(tmp_path / "m").recipe()
    assert (recipe.training.warmup, recipe.training.queries, recipe.training.steps) == (PAPER_PRESET["warmup"], 1, 1)
    assert "encoder.embeddings.word_embeddings.weight" in load_file(tmp_path / "m" / "weights.safetensors")


def test_a_newer_format_is_told_from_damage(trained, tmp_path):
    with safe_open(trained / "cdap" / "weights.safetensors", "np") as file:
        assert file.metadata()["format_version"] == "1"
    recipe = json.loads((trained / "cdap" / "recipe.json").read_text())
    (tmp_path / "recipe.json").write_text(json.dumps(recipe | {"format": recipe["format"] + 1, "model": None}))
    with pytest.raises(EndeError, match=r"has format 2.*Upgrade ende"):
        load_method("cdap", tmp_path)


def test_the_learning_rate_rises_then_falls():
    assert [rate_share(step, 6, 2) for step in range(1, 7)] == [0.5, 1, 1, 0.75, 0.5, 0.25]
