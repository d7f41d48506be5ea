import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from ende.cli.app import app
from ende.errors import EndeError
from tests.evaluation.corpus import Gazetteer, corpus, write


def ende(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture
def files(tmp_path):
    return write(tmp_path / "train.jsonl", corpus(30)), write(tmp_path / "test.jsonl", corpus(10, seed=1))


@pytest.fixture
def methods(monkeypatch):
    """Stand-ins for the baselines, by the folder that each was loaded from. tests/baselines runs the real ones."""
    loaded = {}
    monkeypatch.setattr(
        "ende.cli.commands.evaluate.load_method",
        lambda name, folder, *_: loaded.setdefault(folder, Gazetteer("failed" if folder == "broken" else "ok")),
    )
    return loaded


def test_score(files, tmp_path):
    gold = corpus(10, seed=1)
    half = write(tmp_path / "half.jsonl", [*gold[:5], *(replace(d, entities=()) for d in gold[5:])])
    result = ende("score", files[1], half, "--json")
    assert result.exit_code == 0
    assert [json.loads(result.stdout)[key] for key in ("precision", "recall", "f1")] == pytest.approx([1, 0.5, 2 / 3])
    assert "66.67" in ende("score", files[1], half).stdout


def test_score_reports_failures_after_the_figures(files, tmp_path):
    gold = corpus(10, seed=1)
    result = ende(
        "score", files[1], write(tmp_path / "p.jsonl", [replace(gold[0], status="refused"), *gold[1:]]), "--json"
    )
    assert json.loads(result.stdout)["failed"] == {"refused": 1}
    assert "1 of 10 predictions are not ok" in str(result.exception)


def test_score_refuses_files_that_do_not_line_up(files):
    result = ende("score", *files)
    assert isinstance(result.exception, EndeError)
    assert "test.jsonl:1: the text differs" in str(result.exception)


def test_methods_are_compared_on_the_same_draws(files, methods, tmp_path):
    flags = ["--train", files[0], "--test", files[1], "--shots", 1, "--method", "cdap=a", "--method", "proto"]
    result = json.loads(ende("evaluate", *flags, "--model", "b", "--json").stdout)
    assert len(result["runs"]) == 10
    assert methods["a"].supports == methods["b"].supports
    assert result["others"]["proto"]["difference"] == {"mean": 0, "interval": [0, 0]}
    assert "Minus cdap" in ende("evaluate", *flags, "--report", tmp_path / "r.html").stdout
    assert "flew to" in (tmp_path / "r.html").read_text()


def test_failures_and_leaks_are_reported(files, methods):
    result = ende("evaluate", "--train", files[0], "--test", files[0], "--method", "cdap=broken", "--json")
    assert json.loads(result.stdout)["seen_sentences"] == 30
    assert "also in their trial's pool" in result.stderr
    assert "30 failed" in str(result.exception)


def test_ende_is_the_default_method_and_runs_on_episodes(tmp_path):
    part = {
        "word": [["Ada", "Lovelace", "flew", "to", "Oslo"], ["in", "Kyoto", "we", "met", "Alan", "Turing"]],
        "label": [["person", "person", "O", "O", "city"], ["O", "city", "O", "O", "person", "person"]],
    }
    (tmp_path / "e.jsonl").write_text(json.dumps({"support": part, "query": part}))
    result = json.loads(ende("evaluate", "--episodes", tmp_path / "e.jsonl", "--backend", "spans", "--json").stdout)
    assert (result["method"], result["gold"]) == ("ende", 4)
    assert result["f1"] > 0.5


def test_folds(files, methods):
    result = json.loads(ende("evaluate", "--train", files[0], "--folds", 3, "--method", "proto", "--json").stdout)
    assert (len(result["runs"]), result["records"], result["seen_sentences"]) == (3, 30, 0)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "either --test or --folds"),
        (["--folds", 2, "--test", "x"], "either --test or --folds"),
        (["--episodes", "x"], "Episodes bring their own"),
        (["--folds", 2, "--method", "magic"], "no method 'magic'"),
        (["--folds", 2, "--method", "cdap"], "cdap needs a trained model"),
        (["--folds", 2, "--report", "gold.jsonl"], "ends in .html"),
    ],
)
def test_mistakes(files, flags, message):
    error = ende("evaluate", "--train", files[0], *flags).exception
    assert isinstance(error, EndeError)
    assert message in str(error)
