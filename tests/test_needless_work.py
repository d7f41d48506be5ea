"""Each path runs, imports and trains only what it needs."""

import base64
import random
import shutil
import subprocess
import sys

import pytest

from ende import Document, Extractor, Span
from ende.building import training, views
from ende.runtime.encoder import FrozenEncoder
from ende.text.blobs import is_blob
from tests.conftest import SMALL_T5

TEXT = "Marie Curie left Oslo."
NEW = [Document("Ada left.", (Span(0, 3, "person"),))]
DATA = random.Random(0).randbytes(30_000)


@pytest.fixture
def runs(monkeypatch):
    """The number of pieces that each call of a frozen model reads."""
    pieces, encode = [], FrozenEncoder.encode

    def counted(self, sentences):
        pieces.append(sum(len(window.ids) for window in self.tokenizer.windows(sentences)))
        return encode(self, sentences)

    monkeypatch.setattr(FrozenEncoder, "encode", counted)
    return pieces


@pytest.mark.parametrize(("retriever", "models"), [("bm25", 0), ("random", 0), ("semantic", 1)])
def test_a_simple_retriever_runs_only_its_own_model(sample_index, runs, retriever, models):
    [prompt] = Extractor.load(sample_index, backend="openai", retriever=retriever).prompts(TEXT)
    assert (len(runs), len(prompt.demonstrations)) == (models, 5)


def test_a_small_build_imports_neither_torch_geometric_nor_torchs_compiler(sample_index):
    code = (
        "import sys; from ende import Extractor; from ende.pools import SAMPLE_POOL;"
        "print(Extractor.build(SAMPLE_POOL).index.manifest.views);"
        "print({'torch_geometric', 'torch._dynamo', 'transformers'} & set(sys.modules))"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == ["['semantic', 'pos', 'tree', 'label']", "set()"]


def test_adding_rules_trains_nothing(sample_index, extractor, tmp_path, monkeypatch):
    monkeypatch.delattr(training, "with_span_model")
    ner = Extractor.build(index=shutil.copytree(sample_index, tmp_path / "index"), add=True, never=["Oslo"])
    assert [entity.text for entity in ner.extract(TEXT)] == ["Marie Curie"]
    assert ner.fingerprint != extractor.fingerprint


def test_the_sentence_views_are_trained_again_only_when_the_pool_has_grown_by_a_quarter(
    held_out, tmp_path, monkeypatch
):
    trained, train = [], views.trained_graph
    monkeypatch.setattr(views, "trained_graph", lambda view, *others: trained.append(view) or train(view, *others))
    Extractor.build(held_out[:8], tmp_path, word_model=SMALL_T5, backend="spans")
    counts = []
    for document in held_out[8:11]:
        trained.clear()
        ner = Extractor.build([document], tmp_path, add=True, backend="openai")
        counts.append(len(trained))
        assert ner.prompts(document.text)[0].demonstrations[0].sentence.text == document.text
    assert counts == [1, 1, 4]


@pytest.mark.parametrize(
    "blob",
    [base64.b64encode(DATA).decode(), base64.encodebytes(DATA).decode(), DATA.hex()],
    ids=["base64", "wrapped", "hex"],
)
def test_encoded_data_costs_little_and_hides_no_entity(extractor, runs, blob):
    found = extractor.using(backend="spans").extract(f"Marie Curie sent this: {blob}\nShe left Oslo.")
    assert {"Marie Curie", "Oslo"} <= {entity.text for entity in found}
    assert sum(runs) < len(blob) / 5  # of two models, each of which would take a piece for most characters


def test_lines_of_encoded_data_have_no_names_and_reach_no_judge(extractor, monkeypatch):
    asked = []
    monkeypatch.setattr(extractor.pipeline.judge, "ask", lambda cases: asked.extend(cases) or [])
    assert extractor.extract(base64.encodebytes(DATA[: 57 * 100]).decode()) == asked == []


@pytest.mark.parametrize(
    "word",
    [
        "/usr/local/lib/python3/site-packages/sentence_transformers/models/Pooling",
        "AbstractSingletonProxyFactoryBeanConfigurationPropertiesBindingProcessor",
        "2-amino-3-hydroxy-5-methyl-4-isoxazolepropionic-acid-receptor-subunit-2",
        "ATGGCCATTGTAATGGGCCGCTGAAAGGGTGCCCGATAGATGGCCATTGTAATGGGCCGCTGA",
    ],
)
def test_long_names_are_no_blobs(word):
    assert not is_blob(word)
