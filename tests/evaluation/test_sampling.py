import json
from collections import Counter

import pytest

from ende.data.episodes import load_episodes, read_episodes, sample_episodes
from ende.data.sampling import draw_shots
from ende.data.types import Document, Span
from ende.errors import EndeError
from tests.evaluation.corpus import NAMES, corpus, write


def mentions(documents):
    return Counter(entity.type for document in documents for entity in document.entities)


def texts(document):
    return [(document.text[e.start : e.end], e.type) for e in document.entities]


@pytest.mark.parametrize("k", [1, 5, 20])
def test_a_draw_has_k_mentions_of_each_type_and_stops_there(k):
    pool = corpus(200)
    for seed in range(5):
        drawn = draw_shots(pool, k, seed)
        assert mentions(drawn).keys() == NAMES.keys()
        assert min(mentions(drawn).values()) >= k
        assert min(mentions(drawn[:-1])[type_] for type_ in NAMES) < k
        assert len({document.text for document in drawn}) == len(drawn)
    assert draw_shots(pool, k, 1) == draw_shots(pool, k, 1) != draw_shots(pool, k, 2)


def test_the_rarest_type_goes_first_and_gives_what_it_has():
    rare = Document.from_tokens(["Ada", "saw", "Mars"], [Span(0, 1, "person"), Span(2, 3, "planet")])
    drawn = draw_shots([*corpus(50), rare], 3, 0)
    assert drawn[0] == rare
    assert mentions(drawn)["planet"] == 1


def test_a_draw_takes_sentences_from_a_long_document():
    sentence = "Ada went home. "
    article = Document(sentence * 300, tuple(Span(0, 3, "person").shifted(i * len(sentence)) for i in range(300)))
    drawn = draw_shots([article], 5, 0)
    assert [(document.text, texts(document)) for document in drawn] == [("Ada went home.", [("Ada", "person")])] * 5


def test_sampled_episodes_are_n_way_k_to_2k_shot():
    episodes = sample_episodes(corpus(200), ways=2, shots=2, count=30, seed=0)
    assert len(episodes) == 30
    for episode in episodes:
        support, query = mentions(episode.support), mentions(episode.query)
        assert len(support) == 2
        assert support.keys() == query.keys()
        assert all(2 <= count <= 4 for count in (*support.values(), *query.values()))
        assert {d.text for d in episode.support}.isdisjoint(d.text for d in episode.query)


def test_a_corpus_too_small_for_episodes_is_refused(tmp_path):
    with pytest.raises(EndeError, match="no episode can be made"):
        load_episodes(write(tmp_path / "one.jsonl", corpus(1)), 5, 5, 10, 0)


def test_both_episode_layouts(tmp_path):
    words = [["to", "New", "York", "Oslo"]]
    hou = {"seq_ins": words, "seq_outs": [["O", "B-city", "I-city", "B-city"]]}
    (tmp_path / "hou.json").write_text(json.dumps({"Travel": [{"support": hou, "batch": hou}] * 3}, indent=1))
    few = {"word": words, "label": [["O", "place-US", "place-US", "place-EU"]]}
    (tmp_path / "few.jsonl").write_text((json.dumps({"support": few, "query": few, "types": []}) + "\n") * 2)
    first, second = read_episodes(tmp_path / "hou.json"), load_episodes(tmp_path / "few.jsonl", 5, 5, 9, 0)
    assert (len(first), first[0].pooled, len(second), second[0].pooled) == (3, False, 2, True)
    assert texts(first[0].query[0]) == [("New York", "city"), ("Oslo", "city")]
    assert texts(second[0].support[0]) == [("New York", "place-US"), ("Oslo", "place-EU")]


GOOD = '{"support": {"word": [["a"]], "label": [["x"]]}, "query": {"word": [["a"]], "label": [["x"]]}}\n'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a"}', "not an episode file"),
        (GOOD + GOOD[:40], r"e\.jsonl:2: broken JSON"),
        (GOOD + GOOD.replace('[["x"]]', '[["x", "O"]]'), r"e\.jsonl:2: .* one tag for each word"),
        (GOOD.replace("query", "other"), '"query" is missing'),
        (GOOD.replace('[["a"]]', "[[1]]"), "list of strings"),
    ],
)
def test_bad_episode_files(tmp_path, content, message):
    (tmp_path / "e.jsonl").write_text(content)
    with pytest.raises(EndeError, match=message):
        read_episodes(tmp_path / "e.jsonl")
