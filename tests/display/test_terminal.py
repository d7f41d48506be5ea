import io

from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from ende import Document, Span
from ende.display.terminal import draw
from tests.display.browser import CHINESE, DEEP, annotated


def drawn(document, width=80, **options):
    console = Console(file=io.StringIO(), width=width, **options)
    console.print(draw(document))
    return console.file.getvalue().splitlines()


def test_outer_entities_lie_below_inner_ones():
    assert drawn(DEEP) == [
        "The University of Porto Library opens at nine.",
        "                  ━━━━━ location",
        "    ━━━━━━━━━━━━━━━━━━━ organization",
        "    ━━━━━━━━━━━━━━━━━━━━━━━━━━━ organization",
    ]


def test_an_outer_entity_stays_below_an_inner_one_that_a_neighbour_pushed_down():
    lines = drawn(annotated("the Acme deal in Io", ("Acme deal", "x"), ("Acme", "organization"), ("Io", "y")))
    assert [line.split()[-1] for line in lines[1:]] == ["y", "organization", "x"]


def test_an_entity_goes_on_over_a_wrapped_line():
    assert drawn(annotated("at the Bank of Peru", ("Bank of Peru", "firm")), 17) == [
        "at the Bank",
        "       ━━━━ firm",
        "of Peru",
        "━━━━━━━ firm",
    ]


def test_wide_characters_take_two_columns():
    assert drawn(CHINESE)[1] == "    ━━━━ location"
    assert drawn(annotated("👩‍👩‍👧 Peru", ("Peru", "place")))[1] == "   ━━━━ place"


def test_control_characters_and_markup_stay_text():
    document = annotated("\x1b[2J\r\u202e[red]:cat:\tPeru", ("Peru", "[b]\x1b\n"))
    assert drawn(document) == ["�[2J �[red]:cat: Peru", "                 ━━━━ [b]� "]


def test_bars_have_colour_and_scores():
    bar = drawn(Document("Peru", (Span(0, 4, "place", score=0.876),)), force_terminal=True, color_system="256")[1]
    assert "\x1b[38;5;" in bar
    assert "0.88" in bar


def test_a_failure_differs_from_no_entities():
    assert drawn(Document("Peru", status="ok")) == ["Peru", "(no entities)"]
    assert drawn(Document("Peru", status="failed", error="timed out")) == ["Peru", "failed: timed out"]


@settings(derandomize=True)
@given(st.lists(st.text("ab北🙂", min_size=1, max_size=30), min_size=1, max_size=8), st.integers(12, 60), st.data())
def test_nothing_is_lost_or_too_wide(words, width, data):
    text = data.draw(st.sampled_from([" ", "\n", "  "])).join(words)
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    lines = drawn(Document(text, (Span(start, end, "T"),)), width)
    assert max(map(cell_len, lines)) <= width
    assert "".join("".join(line for line in lines if "━" not in line).split()) == "".join(words)
    bars = sum(line.count("━") for line in lines)
    assert cell_len("".join(text[start:end].split())) <= bars <= cell_len(text[start:end])
