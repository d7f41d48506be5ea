"""The exported int8 graphs against the torch models that define them."""

import resource
import signal

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from ende.data.types import Sentence
from ende.errors import EndeError
from ende.judge import network
from ende.judge.likelihood import AnswerScorer, Question
from ende.runtime.batching import padded
from ende.runtime.encoder import SENTENCE_MODEL, WORD_MODEL, FrozenEncoder
from ende.runtime.export import as_graph, export
from ende.runtime.graphs import open_graph, store_graph
from ende.runtime.hub import FrozenModel, load_frozen
from ende.runtime.pretrained import word_model
from ende.settings import ENGLISH_MODELS
from tests.conftest import SMALL_T5

SENTENCES = [
    Sentence.from_tokens(text.split()) for text in ("Oslo", "The NF-κB gene was first cloned in Boston in 1990 .")
]


def cosines(a, b):
    return (a * b).sum(-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)


def test_word_states_match_torch():
    exported = load_frozen("ende.runtime.pretrained:word_model", SMALL_T5, "cpu")
    ids, mask = padded([exported.tokenizer.ids(sentence.text) for sentence in SENTENCES])
    [expected] = as_graph(word_model(SMALL_T5).module, "cpu")(ids, mask)
    assert cosines(exported.run(ids, mask)[0], expected)[mask > 0].min() > 0.99


def test_sentence_vectors_match_sentence_transformers():
    expected = SentenceTransformer(ENGLISH_MODELS[0], device="cpu").encode([sentence.text for sentence in SENTENCES])
    vectors = np.stack(
        [states.sentence for states in FrozenEncoder(ENGLISH_MODELS[0], SENTENCE_MODEL).encode(SENTENCES)]
    )
    assert cosines(vectors, expected).min() > 0.995


def test_states_do_not_depend_on_the_batch():
    encoder = FrozenEncoder(SMALL_T5, WORD_MODEL)
    for sentence, together in zip(SENTENCES, encoder.encode(SENTENCES), strict=True):
        assert cosines(encoder.encode([sentence])[0].words, together.words).min() > 0.999


@pytest.mark.parametrize(("name", "kind"), [(SMALL_T5, WORD_MODEL), (ENGLISH_MODELS[0], SENTENCE_MODEL)])
def test_words_past_the_window_get_states(name, kind):
    [states] = FrozenEncoder(name, kind).encode([Sentence.from_tokens(["xq7zk9vw"] * 200)])
    assert np.allclose(states.words.std(axis=1), 1, atol=0.01)


def test_the_judge_gives_the_likelihoods_of_separate_passes():
    answers, stems = ["cell line", "cell type", "protein", "RNA"], ["IL-2 is a", "the Jurkat T cell is a"]
    prompts = ["OPTIONS: cell line, cell type, protein, RNA. Sentence: IL-2 rose in the Jurkat T cell.", "What is it?"]
    judge, questions = AnswerScorer(SMALL_T5, answers, "cpu"), [Question(prompt, stems) for prompt in prompts]
    exported, _ = judge.ask(questions)
    in_torch = as_graph(network.judge(SMALL_T5).module, "cpu")
    judge._model = FrozenModel(lambda _: in_torch, judge._model.metadata, "cpu")
    defined, _ = judge.ask(questions)

    tokenizer, model = AutoTokenizer.from_pretrained(SMALL_T5), AutoModelForSeq2SeqLM.from_pretrained(SMALL_T5)
    paths = [tokenizer.encode(answer) for answer in answers]

    @torch.no_grad()
    def likelihood(prompt, stem, path):
        opening = [0, *tokenizer.encode(stem, add_special_tokens=False)]
        logits = model(
            **tokenizer(prompt, return_tensors="pt"), decoder_input_ids=torch.tensor([opening + path])
        ).logits[0]
        steps = zip(range(len(path)), logits[len(opening) - 1 :], strict=False)
        return sum(
            step[path[n]] - step[list({p[n] for p in paths if p[:n] == path[:n]})].logsumexp(0) for n, step in steps
        )

    expected = [[likelihood(prompt, stem, path) for path in paths] for prompt in prompts for stem in stems]
    assert np.allclose(defined, expected, atol=1e-3)
    assert np.abs(np.exp(exported) - np.exp(defined)).max() < 0.1


def test_a_folder_that_is_no_model_gets_a_message(tmp_path):
    with pytest.raises(EndeError, match="Cannot load the model"):
        FrozenEncoder(str(tmp_path), WORD_MODEL)


def test_a_graph_that_met_a_full_disk_is_stored_at_the_next_try(tmp_path):
    layer, inputs, path = torch.nn.Linear(300, 300), torch.ones(2, 300), tmp_path / "layer.onnx"
    exported = export(layer, [inputs])
    handler, limits = signal.signal(signal.SIGXFSZ, signal.SIG_IGN), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(EndeError, match="disk full"):
            store_graph(exported, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    store_graph(exported, path)
    assert np.allclose(open_graph(path)(inputs.numpy())[0], layer(inputs).detach(), atol=1e-5)
