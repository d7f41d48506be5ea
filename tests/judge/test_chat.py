"""A chat model as the judge, on a scripted server that knows the right answers, or knows nothing."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from typer.testing import CliRunner

from ende import Document, EndeError, Extractor
from ende.cli.app import app
from ende.evaluation.metrics import score
from ende.judge.trust import Listing, Trust
from ende.proposer.classes import Classes
from ende.proposer.decision import entities
from ende.proposer.proposals import Proposals
from ende.server.callers import SharedPipeline
from tests.backends.scripted import completion, error, prompt_of, sentence_of
from tests.conftest import SMALL_T5


@pytest.fixture(scope="module")
def weak(extractor):
    """A span model that leaves a judge much to do."""
    pool = [Document(s.text, tuple(map(s.in_characters, s.entities))) for s in list(extractor.index.pool)[::3]]
    return Extractor.build(pool, word_model=SMALL_T5, backend="spans")


@pytest.fixture
def judged(weak, server):
    return weak.using(backend="openai", role="judge", model="m", base_url=server.url)


@pytest.fixture
def oracle(weak, held_out, server):
    known = {s.text: [(s.mention(e), e.type) for e in s.entities] for s in weak.index.pool}
    known |= {d.text: [(d.text[e.start : e.end], e.type) for e in d.entities] for d in held_out}
    server.script = lambda request: listing(known.get(sentence_of(request), []))
    return server


def listing(mentions):
    return completion(json.dumps({"entities": [{"text": text, "type": type_} for text, type_ in mentions]}))


def candidates_of(request):
    return prompt_of(request).rpartition("Candidates: ")[2].partition("\n")[0].split("; ")


def f1(extractor, documents):
    return score(documents, list(extractor.extract_all(documents))).f1


def test_a_good_judge_gains_in_the_doubtful_sentences_alone(weak, judged, oracle, held_out):
    trust = judged.pipeline.chat_judge.trust
    assert min(trust.in_confirming, trust.in_typing) > 1
    oracle.requests.clear()
    found = list(judged.extract_all(held_out))
    assert score(held_out, found).f1 > f1(weak, held_out) + 0.05
    assert all(0 < entity.score <= 1 for document in found for entity in document.entities)

    asked = set(map(sentence_of, oracle.requests))
    assert 0 < len(asked) < 0.6 * len(held_out)
    for document, alone in zip(found, weak.extract_all(held_out), strict=True):
        assert document.text in asked or document.entities == alone.entities


@pytest.mark.parametrize(("nested", "spans"), [(True, [[0, 3], [2, 3]]), (False, [[0, 3]])])
def test_a_trusted_judge_adds_spans_that_can_stand_beside_likelier_ones(nested, spans):
    proposed = Proposals(np.array([[0, 3]]), np.array([0.9]), np.zeros((1, 2)), np.zeros((1, 0)), np.array([False]))
    answer = Listing(np.array([0]), {(2, 3): 1, (1, 5): 0})
    judged = Trust(in_adding=5).apply(proposed, answer, nested)
    assert judged.spans.tolist() == spans
    assert [(e.type, e.score) for e in entities(judged, Classes("ab"))][1:] == [("b", 0.7518)] * nested
    assert len(Trust(in_typing=5).apply(proposed, answer, nested)) == 1


TYPES = ["person", "location", "organization", "event"]
WEAK_JUDGES = {
    "finds nothing": lambda request: listing([]),
    "has one answer": lambda request: listing((text, "person") for text in candidates_of(request)),
    "guesses": lambda request: listing(
        (text, random.Random(text).choice(TYPES))
        for text in [*candidates_of(request), *sentence_of(request).split()]
        if random.Random(f"keep {text}").random() < 0.5
    ),
    "chats": lambda request: completion("Sure! Here are the entities."),
}


@pytest.mark.parametrize("name", WEAK_JUDGES)
def test_a_weak_judge_does_no_harm(weak, judged, server, held_out, name):
    server.script = WEAK_JUDGES[name]
    found = list(judged.extract_all(held_out))
    assert {document.status for document in found} == {"ok"}
    assert score(held_out, found).f1 >= f1(weak, held_out) - 0.005


def test_a_useless_judge_is_paid_only_for_the_pool(weak, judged, server, held_out, capsys):
    server.script = WEAK_JUDGES["finds nothing"]
    list(judged.extract_all(held_out))
    assert set(server.paid) <= {sentence.text for sentence in weak.index.pool}
    assert "asked no more" in capsys.readouterr().err


def test_a_missing_verdict_is_a_failure_that_keeps_the_span_models_entities(weak, judged, oracle, held_out):
    assert judged.pipeline.chat_judge.trust
    oracle.script = lambda request: error(422, "Broken.")
    found = list(judged.extract_all(held_out))
    assert {document.status for document in found} == {"ok", "failed"}
    assert [d.entities for d in found] == [d.entities for d in weak.extract_all(held_out)]


def test_a_judge_that_cannot_be_tried_stops_the_run(judged, server):
    server.script = lambda request: error(422, "Broken.")
    with pytest.raises(EndeError, match=r"could not be tried on the pool.*Broken"):
        judged.extract("Ada left.")


def test_settings_without_a_judge_are_refused():
    with pytest.raises(EndeError, match="Annotate some, or use --role write"):
        Extractor.build(labels=["drug"], backend="openai", role="judge", model="m").extract("Take aspirin.")
    with pytest.raises(EndeError, match="--backend spans has no judge"):
        Extractor.build(labels=["drug"], backend="spans", role="judge")


def test_callers_of_a_server_share_one_judge(judged, oracle, held_out):
    expected = [document.entities for document in judged.extract_all(held_out)]
    shared = SharedPipeline(judged.pipeline)
    with ThreadPoolExecutor(4) as callers:
        found = callers.map(lambda document: shared.extract([document], lambda: True)[0].entities, held_out)
        assert list(found) == expected


def test_the_prompt_and_a_dry_run_send_nothing(sample_index, server):
    flags = ["--sentence", "Marie Curie left Oslo.", "--index", str(sample_index), "--role", "judge"]
    prompt = CliRunner().invoke(app, ["prompt", *flags], catch_exceptions=False).stdout
    assert "\nSentence: Marie Curie left Oslo.\nCandidates: Marie Curie; Oslo\n" in prompt
    assert "(person)" in prompt
    endpoint = ["--backend", "openai", "--model", "m", "--base-url", server.url, "--dry-run", "--json"]
    estimate = json.loads(CliRunner().invoke(app, ["extract", *flags, *endpoint], catch_exceptions=False).stdout)
    assert estimate["requests"] > 50  # the pool's sentences
    assert not server.requests
