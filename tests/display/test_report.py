from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from ende import Document, EndeError, Span
from ende.cli.app import app
from ende.data.formats import write_documents
from ende.display.comparison import compare
from ende.display.report import write_report
from ende.evaluation.metrics import score
from tests.display.browser import DEEP, HARD, MARKUP, annotated, chromium, drawing_faults, visit

TEXT = "Ada met Bo at the Bank of Peru in Lima on Monday."
GOLD = annotated(TEXT, ("Ada", "person"), ("Bo", "person"), ("Bank of Peru", "firm"), ("Lima", "place"))
GUESS = annotated(TEXT, ("Ada", "person"), ("Bo", "place"), ("the Bank", "firm"), ("Monday", "person"))
SPANS = st.sets(
    st.builds(lambda a, n, t: Span(a, a + n, t), st.integers(0, 5), st.integers(1, 3), st.sampled_from("ab"))
)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def opened(browser, tmp_path):
    def open_report(predicted, gold):
        write_report(predicted, gold, tmp_path / "report.html")
        return visit(browser, (tmp_path / "report.html").as_uri())

    return open_report


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def cells(page, table):
    return [" ".join(row.split()) for row in page.locator(f"{table} tbody tr").all_inner_texts()]


@settings(derandomize=True)
@given(SPANS, SPANS)
def test_each_entity_has_one_outcome_and_the_scorer_agrees(gold, predicted):
    outcomes = compare(gold, predicted)
    assert sorted(each.gold for each in outcomes if each.gold) == sorted(gold)
    assert sorted(each.predicted for each in outcomes if each.predicted) == sorted(predicted)
    scores = score([Document("x" * 9, tuple(gold))], [Document("x" * 9, tuple(predicted))])
    assert sum(each.kind == "correct" for each in outcomes) == scores.correct


def test_hard_texts_are_drawn_truly_at_any_width(opened):
    with opened(HARD, HARD) as page:
        assert texts(page, ".spans") == [document.text for document in HARD]
        assert page.locator(".mark").count() == sum(len(document.entities) for document in HARD)
        assert MARKUP in texts(page, ".label bdi")
        assert page.locator("img, b").count() == 0
        assert drawing_faults(page) == []
        inner, middle, outer = (bar.bounding_box()["y"] for bar in page.locator(".row:first-child .bar").all())
        assert inner < middle < outer
        page.set_viewport_size({"width": 260, "height": 800})
        page.wait_for_function("() => document.querySelectorAll('.row:first-child .bar').length > 3")
        assert drawing_faults(page) == []


def test_scores_confusion_and_kinds_of_error(opened):
    with opened([GUESS, GUESS], [GOLD, Document(TEXT, annotated=False)]) as page:
        assert "does not annotate them: 1" in page.inner_text("header")
        assert cells(page, "#scores")[1::2] == ["person 50.0 50.0 50.0 2 2", "all 25.0 25.0 25.0 4 4"]
        assert cells(page, "#confusion") == ["firm · · · 1", "person · 1 1 ·", "place · · · 1", "none 1 1 · ·"]
        for kind, mentions in {
            "wrong type": ["person: Bo", "place: Bo"],
            "wrong edges": ["firm: Bank of Peru", "firm: the Bank"],
            "missed": ["place: Lima"],
            "spurious": ["person: Monday"],
        }.items():
            page.select_option("#kind", kind)
            assert [mark.get_attribute("title") for mark in page.locator(".mark:not(.faded)").all()] == mentions
        page.select_option("#type", "firm")
        assert page.inner_text("#rows") == "Nothing matches."


def test_a_failure_does_not_look_like_a_text_without_entities(opened):
    with opened([DEEP, Document("Lima", status="failed", error="timed out")], None) as page:
        assert page.locator("#scores").count() == 0
        page.select_option("#kind", "failure")
        assert texts(page, ".row .failure, .spans") == ["failed: timed out", "Lima"]


def test_of_ten_thousand_sentences_one_page_is_drawn_and_all_are_searched(opened):
    gold = [replace(GOLD, fields={"id": f"s{i}"}) for i in range(10_000)]
    with opened([*gold[:-1], GUESS], gold) as page:
        page.click("#next")
        assert (page.inner_text("#shown"), page.locator(".row").count()) == ("51–100 of 10,000", 50)
        page.fill("#search", "S9998")
        assert page.inner_text("#shown") == "1–1 of 1"
        page.fill("#search", "")
        page.select_option("#kind", "error")
        assert texts(page, ".row > .quiet") == ["10000"]


def test_a_long_record_is_shown_by_sentences_and_no_entity_is_cut(opened):
    step = len(TEXT) + 1
    limas = [GOLD.entities[-1].shifted(i * step) for i in range(20)]
    long = Document(f"{TEXT} " * 20, (*limas, Span(step - 1, step + 3, "person")))
    with opened([long], None) as page:
        assert "".join(texts(page, ".spans")) == long.text
        assert page.locator(".row").count() == 19
        assert page.locator('.mark[title="place: Lima"]').count() == 20


def test_the_command_writes_a_report_and_refuses_slips(tmp_path):
    def run(gold, out):
        write_documents([gold], tmp_path / "gold.jsonl")
        files = [tmp_path / "guess.jsonl", "--gold", tmp_path / "gold.jsonl", "--out", tmp_path / out]
        CliRunner().invoke(app, ["report", *map(str, files)], catch_exceptions=False)

    write_documents([GUESS], tmp_path / "guess.jsonl")
    run(GOLD, "new/report.html")
    assert "wrong edges (1)" in (tmp_path / "new/report.html").read_text(encoding="utf-8")
    with pytest.raises(EndeError, match=r"ends in \.html"):
        run(GOLD, "gold.jsonl")
    with pytest.raises(EndeError, match="text differs"):
        run(DEEP, "report.html")
