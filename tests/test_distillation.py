import json
import random
import shutil

import pytest
from typer.testing import CliRunner

from ende import Document, EndeError, Extractor, Span
from ende.cli.app import app
from ende.data.formats import read_annotated
from ende.distillation import distil
from ende.runtime.encoder import FrozenEncoder
from tests.backends.fixtures import own_cache_and_no_keys  # noqa: F401
from tests.backends.scripted import error, first_word, running, sentence_of

PEOPLE = ["Ada Lovelace", "Tom Hardy", "Maria Rossi", "John Miller", "Anna Berg", "Peter Novak", "Laura Chen"]
PLACES = ["Paris", "Kenya", "Oslo", "Brazil", "Tokyo", "Lisbon", "Canada", "Berlin"]
DEEDS = ["flew to", "was born in", "never liked", "sold a boat in", "wrote about"]
TEXTS = [f"{person} {deed} {place} last summer." for person in PEOPLE for deed in DEEDS for place in PLACES]
TEXTS = random.Random(0).sample(TEXTS, 120)
NEW = "Sofia Weber moved to Madrid."
FOUND = [Span(0, 11, "person"), Span(21, 27, "location")]


def ende(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def folder(sample_index, tmp_path_factory):
    """It holds a teacher with rules, a text, the student and its report."""
    folder = tmp_path_factory.mktemp("distilled")
    shutil.copytree(sample_index, folder / "teacher")
    Extractor.build(index=folder / "teacher", add=True, patterns={"invoice": r"INV-\d+"}, never=["Lisbon"])
    (folder / "text.txt").write_text(" ".join(TEXTS))
    flags = ["--index", folder / "teacher", "--out", folder / "student", "--backend", "spans", "--json"]
    (folder / "report.json").write_text(ende("distil", folder / "text.txt", *flags).stdout)
    return folder


def test_a_student_agrees_with_its_teacher_on_sentences_that_it_did_not_see(folder):
    agreement = json.loads((folder / "report.json").read_text())["agreement"]
    student = Extractor.load(folder / "student")
    assert agreement["f1"] > 0.9
    assert (agreement["records"], len(student.index.taught)) == (12, 108)
    assert student.extract(NEW) == FOUND


def test_a_student_keeps_the_rules_and_runs_one_model_once(folder, monkeypatch):
    student, runs, encode = Extractor.load(folder / "student"), [], FrozenEncoder.encode
    monkeypatch.setattr(FrozenEncoder, "encode", lambda self, batch: runs.append(self) or encode(self, batch))
    found = student.extract("Tom Hardy paid INV-77 in Lisbon.")
    assert [(entity.text, entity.type) for entity in found] == [("Tom Hardy", "person"), ("INV-77", "invoice")]
    assert len(runs) == 1
    with pytest.raises(EndeError, match="student has no judge"):
        student.using(model="google/flan-t5-small").extract(NEW)


def test_the_teachers_labels_never_pass_for_the_users(folder, extractor, tmp_path):
    student = Extractor.load(folder / "student")
    assert {entity.match for entity in student.extract(student.index.taught[0].text)} == {None}
    ende("convert", folder / "student", tmp_path / "pool.jsonl")
    assert len(read_annotated(tmp_path / "pool.jsonl")) == len(extractor.index.pool)
    shown = student.using(backend="openai").prompts(NEW)[0].demonstrations
    assert {d.sentence.text for d in shown} < {sentence.text for sentence in extractor.index.pool}


def test_adding_to_a_student_keeps_what_it_was_taught_but_for_corrections(folder, tmp_path):
    index = shutil.copytree(folder / "student", tmp_path / "student")
    taught = Extractor.load(index).index.taught
    student = Extractor.build([Document(taught[0].text)], index, add=True, rename={"location": "place"})
    assert len(student.index.taught) == len(taught) - 1
    assert student.extract(taught[0].text) == []
    assert [entity.type for entity in student.extract(NEW)] == ["person", "place"]


def test_a_chat_model_teaches_from_names_alone_and_its_failures_teach_nothing(tmp_path):
    with running() as server:
        server.script = lambda request: error(422, "No.") if "Oslo" in sentence_of(request) else first_word(request)
        teacher = Extractor.build(labels=["person"], backend="openai", model="m", base_url=server.url)
        distil(teacher, TEXTS, tmp_path / "student", sentences=80)
    student = Extractor.load(tmp_path / "student")
    assert len(server.requests) == 80
    assert not any("Oslo" in sentence.text for sentence in student.index.taught)
    assert [entity.text for entity in student.extract(NEW)] == ["Sofia"]


def test_mistakes_are_told_before_the_work(folder, extractor, tmp_path):
    with pytest.raises(EndeError, match="left alone"):
        distil(extractor, TEXTS, folder / "teacher")
    with pytest.raises(EndeError, match="has 3 different sentences"):
        distil(extractor, TEXTS[:3] * 50, tmp_path / "student")
