"""A real Chromium, and texts that are hard to draw."""

import shutil
from contextlib import contextmanager

import pytest

from ende import Document, Span

QUIET = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
MARKUP = '</script><img src=x onerror="alert(1)">'


def annotated(text, *mentions, **rest):
    spans = (Span(text.index(words), text.index(words) + len(words), type_, words) for words, type_ in mentions)
    return Document(text, tuple(spans), **rest)


DEEP = annotated(
    "The University of Porto Library opens at nine.",
    ("University of Porto Library", "organization"),
    ("University of Porto", "organization"),
    ("Porto", "location"),
)
EMOJI = annotated("🎉👩‍👩‍👧 We saw 🇵🇹 Porto Zoo today", ("🇵🇹 Porto Zoo", "organization"), ("Porto", "location"))
CHINESE = annotated(
    "他在北京大学图书馆看书。", ("北京大学图书馆", "organization"), ("北京大学", "organization"), ("北京", "location")
)
ARABIC = annotated(
    "درست في جامعة القاهرة ثم في New York سنتين.",
    ("جامعة القاهرة", "organization"),
    ("القاهرة", "location"),
    ("New York", "location"),
)
MARKED_UP = annotated(
    f"<!-- <b>Porto</b> &amp; {{{{ x }}}} {MARKUP}",
    ("<b>Porto</b>", MARKUP),
    ("Porto", "__proto__"),
    fields={"id": MARKUP},
)
HARD = [DEEP, EMOJI, CHINESE, ARABIC, MARKED_UP]

# Finds each mention in the text by searching, and so checks the page's own reckoning of offsets.
_FAULTS = """() => [...document.querySelectorAll(".drawing")].flatMap((drawing) => {
  const node = drawing.querySelector(".spans").firstChild, faults = [], range = new Range();
  const boxes = (within, what) => [...within.querySelectorAll(what)].map((each) => each.getBoundingClientRect());
  for (const mark of drawing.querySelectorAll(".mark")) {
    const mention = mark.title.slice(mark.querySelector("bdi").textContent.length + 2), bars = boxes(mark, ".bar");
    let under = false;
    for (let at = node.data.indexOf(mention); at >= 0; at = node.data.indexOf(mention, at + 1)) {
      range.setStart(node, at);
      range.setEnd(node, at + mention.length);
      under ||= [...range.getClientRects()].every((word, i) =>
        Math.abs(word.left - bars[i]?.left) < 1 && Math.abs(word.width - bars[i].width) < 6
        && word.bottom <= bars[i].top);
    }
    if (!under) faults.push(`not under its words: ${mark.title}`);
  }
  range.selectNode(node);
  const labels = boxes(drawing, ".label"), frame = drawing.getBoundingClientRect();
  const meet = (a, b) =>
    a !== b && a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom && b.top < a.bottom;
  const all = [...labels, ...boxes(drawing, ".bar"), ...range.getClientRects()];
  if (labels.some((label) => all.some((other) => meet(label, other)))) faults.push(`a label is covered: ${node.data}`);
  if (labels.some((l) => l.right > frame.right + 1 || l.bottom > frame.bottom)) faults.push(`cut off: ${node.data}`);
  return faults;
})"""


def drawing_faults(page):
    return page.evaluate(_FAULTS)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET.split())


@contextmanager
def visit(browser, url):
    """Fails on a script error, a dialog, or a request for anything that is not under `url`."""
    page = browser.new_page(viewport={"width": 1000, "height": 800})
    trouble = []

    def only_own(route):
        if route.request.url.startswith((url, "data:")):
            route.continue_()
        else:
            trouble.append(route.request.url)
            route.abort()

    page.route("**/*", only_own)
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.goto(url)
    yield page
    page.close()
    assert not trouble
