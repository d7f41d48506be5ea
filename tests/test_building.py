import shutil
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from ende import Document, EndeError, Extractor, Span
from ende.cli.app import app
from ende.data.formats import write_documents
from ende.runtime.encoder import FrozenEncoder
from ende.settings import MULTILINGUAL_MODELS, BuildSettings
from tests.conftest import SMALL_T5

QUICK = {"word_model": SMALL_T5, "model": SMALL_T5}


def annotated(text, *mentions):
    return Document(text, tuple(Span(text.index(m), text.index(m) + len(m), type_) for m, type_ in mentions))


SAMPLE = [annotated(f"{name} left.", (name, "person")) for name in ("Ada", "Tom")]
RUSSIAN = [
    annotated(f"{person} {verb} в {place}.", (person, "человек"), (place, "место"))
    for person, verb, place in [
        ("Чехов", "жил", "Ялте"),
        ("Пушкин", "родился", "Москве"),
        ("Толстой", "учился", "Казани"),
        ("Гоголь", "работал", "Риме"),
    ]
]


@pytest.mark.parametrize("text", ["Ada", "Ada met a friend."])
def test_a_pool_of_one_sentence(text):
    assert Extractor.build([annotated(text, ("Ada", "person"))], **QUICK).extract(text) == [Span(0, 3, "person")]


def test_one_seed_gives_one_index(held_out):
    first, again, other = (Extractor.build(held_out[:10], seed=seed, **QUICK) for seed in (1, 1, 2))
    assert first.fingerprint == again.fingerprint
    assert first.index.files["pos.onnx"] != other.index.files["pos.onnx"]


def test_adding_encodes_only_new_sentences_and_replaces_corrected_ones(sample_index, tmp_path, monkeypatch):
    index = shutil.copytree(sample_index, tmp_path / "index")
    old = list(Extractor.load(index).index.pool)
    new = [annotated("She played the violin.", ("violin", "instrument")), Document(old[0].text)]
    encoded, encode = set(), FrozenEncoder.encode
    monkeypatch.setattr(
        FrozenEncoder, "encode", lambda self, batch: encoded.update(s.text for s in batch) or encode(self, batch)
    )
    Extractor.build(new, index, add=True)
    names = {"person", "location", "organization", "event", "instrument"}
    assert encoded - names == {"She played the violin."}

    ner = Extractor.load(index)
    assert len(ner.index.pool) == len(old) + 1
    assert old[0].entities
    assert [s.entities for s in ner.index.pool if s.text == old[0].text] == [()]
    assert Span(15, 21, "instrument") in ner.extract("She played the violin.")
    assert len(list(index.glob("data-*"))) == 1
    with pytest.raises(EndeError, match="--syntax builtin, which --add keeps"):
        Extractor.build(new, index, add=True, syntax="none")


@pytest.mark.parametrize("flags", [["--seed", "0"], ["--lang", "en"]])
def test_adding_refuses_a_default_that_the_index_does_not_have(tmp_path, flags):
    Extractor.build(SAMPLE[:1], tmp_path / "index", seed=3, lang="english", backend="spans", word_model=SMALL_T5)
    write_documents(SAMPLE[1:], tmp_path / "more.jsonl")
    command = ["build-index", str(tmp_path / "more.jsonl"), "--add", "--index", str(tmp_path / "index")]
    with pytest.raises(EndeError, match=f"built with {flags[0]}"):
        CliRunner().invoke(app, [*command, *flags], catch_exceptions=False)


def test_descriptions_reach_the_prompts_and_unlabelled_text_the_model(held_out):
    plain = Extractor.build(held_out[:10], **QUICK)
    ner = Extractor.build(held_out[:10], labels={"PERSON": "a named human"}, unlabelled=held_out[10:], **QUICK)
    for backend in ("t5", "openai"):
        assert "a named human" in ner.using(backend=backend).prompts(held_out[0].text)[0].text
    assert ner.index.files["spans.onnx"] != plain.index.files["spans.onnx"]
    unread = Extractor.build(held_out[:10], unlabelled=[replace(d, entities=()) for d in held_out[10:]], **QUICK)
    assert ner.index.files["spans.onnx"] == unread.index.files["spans.onnx"]


def test_given_syntax_is_used_for_pool_and_queries():
    def parsed(name, place):
        tree = f"(ROOT (S (NP (NAME {name})) (VP (ACT saw) (NP (NAME {place})))))"
        return Document.from_tokens(
            [name, "saw", place], [Span(0, 1, "person"), Span(2, 3, "place")], fields={"tree": tree}
        )

    ner = Extractor.build(
        [parsed("Ada", "Rome"), parsed("Tom", "Oslo")], syntax="given", backend="openai", word_model=SMALL_T5
    )
    assert "Rome/NAME (NP)" in ner.using(marks=True).prompts(parsed("Eva", "Bern"))[0].text
    with pytest.raises(EndeError, match="tree"):
        ner.prompts("Eva saw Bern")


def test_a_script_that_the_model_cannot_read_is_refused():
    with pytest.raises(EndeError, match=r"cannot read this pool's script.*--lang"):
        Extractor.build(RUSSIAN, **QUICK)


def test_another_language(capsys):
    resolved = BuildSettings(lang="ru").resolved()
    assert (resolved.syntax, resolved.sentence_model, resolved.word_model) == ("none", *MULTILINGUAL_MODELS)
    ner = Extractor.build(RUSSIAN, lang="ru", word_model=MULTILINGUAL_MODELS[0])  # smaller than the default
    assert [(e.text, e.type) for e in ner.extract("Бунин умер в Париже.")] == [
        ("Бунин", "человек"),
        ("Париже", "место"),
    ]
    assert "without a judge" in capsys.readouterr().err
    with pytest.raises(EndeError, match="multilingual --model"):
        ner.using(model=SMALL_T5).extract("Бунин")


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (Document("word " * 700, (Span(0, 3499, "passage"),)), "the limit is 600"),
        (Document("Ada \udcff", (Span(0, 3, "person"),)), "not characters"),
        (Document("Ada", (Span(0, 9, "person"),)), "not in the text"),
    ],
)
def test_documents_that_cannot_be_learnt_from(document, cause):
    with pytest.raises(EndeError, match=cause):
        Extractor.build([document], **QUICK)


def test_a_clause_of_sixty_words_is_found_if_the_pool_has_such():
    def contract(party, duty, days):
        clause = f"{party} shall {duty} within {days} days" + ", and shall keep a true record of having done so" * 5
        return annotated(f"It is agreed as follows: {clause}; nothing else is owed.", (clause, "duty"))

    pool = [contract(*terms) for terms in [("Ada", "pay", 5), ("the buyer", "insure it", 9), ("Tom", "ship", 30)]]
    new = contract("the tenant", "repair the roof", 14)
    ner = Extractor.build(pool, **QUICK).using(backend="spans")
    assert ner.extract(new.text) == list(new.entities)
