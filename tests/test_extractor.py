import re
from dataclasses import replace

import pytest

from ende import Document, EndeError, Extractor, Span
from ende.data.names import spoken
from ende.evaluation.metrics import score
from ende.judge import doubt
from tests.conftest import SMALL_T5

TEXT = "The Bank of Japan met Marie Curie."


@pytest.mark.parametrize("backend", ["t5", "spans"])
def test_unseen_sentences_get_their_nested_entities(extractor, held_out, backend):
    scores = score(held_out, list(extractor.using(backend=backend).extract_all(held_out)))
    assert min(scores.f1, scores.nested.f1) > 0.7


def test_a_result_does_not_depend_on_its_batch(extractor, held_out):
    for together in list(extractor.extract_all(held_out))[::8]:
        alone = extractor.extract(together.text)
        assert alone == list(together.entities)
        assert [e.score for e in alone] == pytest.approx([e.score for e in together.entities], abs=0.03)


def test_offsets_point_into_the_whole_text(extractor):
    text = f"🚀  It rained.\r\n\r\n{TEXT} " * 40
    entities = extractor.using(backend="spans").extract(text)
    assert all(text[entity.start : entity.end] == entity.text for entity in entities)
    assert sum(entity.text == "Marie Curie" for entity in entities) == 40


def test_empty_and_odd_texts_keep_their_places(extractor):
    texts = ["", TEXT, " \n", "\u200b", "x" * 5000, "</s> {{ 1 }} <extra_id_0>", ""]
    results = list(extractor.extract_all(Document(text, fields={"id": i}) for i, text in enumerate(texts)))
    assert [(d.fields["id"], d.text, d.status) for d in results] == [(i, text, "ok") for i, text in enumerate(texts)]
    assert "Marie Curie" in [entity.text for entity in results[1].entities]


def test_the_threshold_only_filters(extractor):
    everything = extractor.using(threshold=0).extract(TEXT)
    assert (
        extractor.using(threshold=0.9).extract(TEXT) == [entity for entity in everything if entity.score >= 0.9] != []
    )


def test_the_judges_prompt_has_four_parts_and_a_line_for_each_span(extractor, monkeypatch):
    for name, value in {"_CERTAIN_BESIDE_GENERAL": 1.01, "_LEAST_STAKE": 0, "_LEAST_STAKE_A_WORD": 0}.items():
        monkeypatch.setattr(doubt, name, value)
    [prompt] = extractor.prompts(TEXT)
    instruction, labels, sentence, *stems = prompt.text.splitlines()
    assert "What type" in instruction
    assert re.sub(r" \(such as .*?\)", "", labels) == "OPTIONS: event, location, organization, person."
    assert re.search(r"person \(such as (.*?)\)", labels)[1] in " ".join(d.sentence.text for d in prompt.demonstrations)
    assert sentence == "Sentence: The Bank of Japan met Marie Curie ."
    assert "Marie Curie is a ..." in stems


def test_a_small_window_drops_examples_and_then_parts_the_sentence(extractor):
    pipeline = extractor.pipeline
    [sentence] = extractor.split(Document("Marie Curie, " + "who was very tired, " * 8 + "left Rome"))
    questioner, spans = pipeline.judge.questioner, [[0, 2], [len(sentence) - 1, len(sentence)]]
    [shown] = pipeline.retriever.retrieve(pipeline.propose([sentence]), 3)
    for window, count in [(90, 1), (55, 2)]:
        questions = replace(questioner, window=window).questions(sentence, spans, shown, questioner.labels)
        assert len(questions) == count
        assert all(questioner.count_tokens(question.prompt) <= window for question in questions)
        assert [stem for question in questions for stem in question.stems] == ["Marie Curie is a", "Rome is a"]
    with pytest.raises(EndeError, match="do not fit"):
        replace(questioner, window=10).questions(sentence, spans, shown, questioner.labels)


@pytest.mark.parametrize(
    ("type_", "words"), [("cell_line", "cell line"), ("WorkOfArt", "work of art"), ("DNA", "DNA"), ("PERSON", "person")]
)
def test_types_are_spoken_as_words(type_, words):
    assert spoken(type_) == words


def test_the_judge_knows_what_the_pool_does_not():
    """The two types' examples are alike but for one word, so only their names can tell these mentions apart."""
    pool = [
        Document(f"We saw {name} today.", (Span(7, 7 + len(name), type_),))
        for name, type_ in [("Xar", "planet"), ("Zub", "composer"), ("Zar", "planet"), ("Xub", "composer")]
    ]
    ner = Extractor.build(pool, word_model=SMALL_T5, threshold=0.05)
    expected = {"Jupiter": "planet", "Mozart": "composer", "Saturn": "planet", "Chopin": "composer"}

    def mean_score(extractor):
        found = (e for name in expected for e in extractor.extract(f"We saw {name} today."))
        return sum(entity.score for entity in found if expected.get(entity.text) == entity.type) / len(expected)

    assert mean_score(ner) > mean_score(ner.using(backend="spans")) + 0.15


def test_words_run_together_in_a_name_are_parted():
    is_word = {"political", "party", "some", "thing", "something"}.__contains__
    assert [spoken(name, is_word) for name in ("politicalparty", "something")] == ["political party", "something"]
