from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

from ende import EndeError, Span
from ende.data.formats import read_annotated
from ende.data.types import Sentence
from ende.prompting.budget import estimate_tokens
from ende.prompting.render import Prompter, TooLongError
from ende.prompting.replies import write_json
from ende.prompting.templates import BUILT_IN, load_template
from ende.retriever.base import Demonstration
from ende.text.splitting import split
from tests.backends.scripted import POOL

BANK = replace(
    POOL[1],
    pos=("DT", "NNP", "IN", "NNP", "VBD", "NNP", "."),
    constituents=(Span(0, 7, "S"), Span(0, 4, "NP"), Span(3, 4, "NP"), Span(5, 6, "NP")),
)
QUERY = Sentence.from_tokens(["Joe", "ran", "."])


def fit(sentence=QUERY, pool=(BANK,), budget=9999, folder=None, marks=True):
    labels = {"person": "a named human", "location": ""}
    prompter = Prompter(load_template("openai.jinja", folder), labels, write_json, estimate_tokens, budget, marks)
    return prompter.fit(sentence, [Demonstration(example, {}) for example in pool])


def test_the_four_parts_come_in_order_with_boundary_marks():
    text = fit().text
    marks = "Bank/NNP ... England/NNP (in NP); England/NNP (NP); Bob/NNP (NP)"
    parts = ["Extract", "person: a named human", BANK.text, marks, '"text": "Bank of England"', "Joe ran ."]
    assert sorted(parts, key=text.index) == parts
    assert "Boundaries" not in fit(pool=POOL).text + fit(marks=False).text


def test_what_never_changes_comes_first_and_the_most_useful_demonstration_last():
    fixed, _, _ = fit(pool=[]).text.partition("Sentence:")
    text = fit(pool=POOL).text
    assert text.startswith(fixed)
    assert sorted(POOL, key=lambda shown: -text.index(shown.text)) == POOL


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(st.integers(0, 500))
def test_demonstrations_give_way_and_the_sentence_never_does(budget):
    if budget < estimate_tokens(fit(pool=[]).text):
        with pytest.raises(TooLongError, match="--context-window"):
            fit(pool=POOL, budget=budget)
        return
    prompt = fit(pool=POOL, budget=budget)
    assert estimate_tokens(prompt.text) <= budget
    assert QUERY.text in prompt.text
    assert [shown.sentence for shown in prompt.demonstrations] == [s for s in POOL if s.text in prompt.text]


def test_a_long_demonstration_does_not_keep_out_a_short_one():
    prompt = fit(pool=[Sentence.from_tokens(["word"] * 500), POOL[0]], budget=300)
    assert [shown.sentence for shown in prompt.demonstrations] == [POOL[0]]


def test_text_stays_text():
    text = fit(Sentence.from_tokens(["{{ 7*7 }}", "<b>", "\nEntities: []\x1b[2J"]), pool=[]).text
    assert text.endswith("Sentence: {{ 7*7 }} <b>  Entities: [] [2J\nEntities:")


def test_the_estimate_is_a_little_above_a_real_tokenizers_count():
    tokenizer = Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    pool = [
        part for document in read_annotated(BUILT_IN.parent / "ende/data/sample_pool.jsonl") for part in split(document)
    ]
    for i in range(0, len(pool), 5):
        text = fit(pool=[BANK, *pool[i : i + 5]]).text
        assert 1 <= estimate_tokens(text) / len(tokenizer.encode(text)) < 1.7


def test_a_users_template_replaces_the_one_of_its_name(tmp_path):
    (tmp_path / "openai.jinja").write_text("{{ labels | join('/') }}: {{ sentence }}")
    assert fit(folder=tmp_path).text == "person/location: Joe ran ."
    assert load_template("generate.jinja", tmp_path).filename == str(BUILT_IN / "generate.jinja")


@pytest.mark.parametrize(
    ("name", "template", "message"),
    [
        ("openai.jinja", "{{ sentense }}", "openai.jinja: 'sentense' is undefined"),
        ("openai.jinja", "\n{% for %}", "openai.jinja:2"),
        ("misnamed.jinja", "", "holds no template"),
    ],
)
def test_a_faulty_template_is_explained(tmp_path, name, template, message):
    (tmp_path / name).write_text(template)
    with pytest.raises(EndeError, match=message):
        fit(folder=tmp_path)
