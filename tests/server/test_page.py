from ende import Extractor
from ende.judge import doubt
from tests.backends.scripted import prompt_of
from tests.display.browser import DEEP, HARD, drawing_faults, texts, visit
from tests.server.serving import MAX_BYTES, proxying, serving


def type_and_send(page, text):
    page.fill("#text", text)
    page.press("#text", "Enter")


def submit(page, text):
    type_and_send(page, text)
    page.wait_for_selector("#cancel", state="hidden", timeout=120_000)


def test_the_page_draws_entities_demonstrations_and_the_prompts_that_were_put(browser, held_out, server):
    """The pool holds the hard texts, so they come back as demonstrations, markup in their labels and all."""
    extractor = Extractor.build([*HARD, *held_out[:10]], backend="openai", model="m", base_url=server.url, k=15)
    with serving(extractor) as url, visit(browser, url) as page:
        submit(page, "Ada left Porto.\n\nBo stayed in <b>Lima</b>.")
        assert texts(page, "#entities .spans") == ["Ada left Porto.\n\n", "Bo stayed in <b>Lima</b>."]
        shown = []
        for sentence, name in zip(page.locator(".sentence").all(), ["Ada", "Bo"], strict=True):
            sentence.click()
            assert texts(page, "#reasons td")[:2] == [name, "person"]
            shown += texts(page, ".prompt")
        assert sorted(shown) == sorted(map(prompt_of, server.requests))
        assert "meaning" in page.text_content(".demonstrations .quiet")
        assert set(texts(page, ".demonstrations .spans")) >= {document.text for document in HARD}
        assert drawing_faults(page) == []
        assert page.locator("img, b").count() == 0


def test_only_a_prompt_that_the_judge_was_given_is_shown(browser, extractor, held_out, monkeypatch):
    # The sample index is seldom in enough doubt.
    for name, value in {"_CERTAIN_BESIDE_GENERAL": 0.95, "_LEAST_STAKE": 0, "_LEAST_STAKE_A_WORD": 0}.items():
        monkeypatch.setattr(doubt, name, value)
    judge, asked = extractor.pipeline.judge, set()
    ask = judge.ask
    sentences = ["We flew to Oslo.", *(document.text for document in held_out)]
    with monkeypatch.context() as patched:
        patched.setattr(judge, "ask", lambda cases: asked.update(case.sentence.text for case in cases) or ask(cases))
        found = {document.text: document.entities for document in extractor.extract_all(sentences)}
    doubted, sure = (next(text for text in sentences if (text in asked) is was) for was in (True, False))
    with serving(extractor) as url, visit(browser, url) as page:
        for text in (doubted, sure):
            submit(page, text)
            assert page.locator(".prompt").count() == (text == doubted)
            assert ("the judge was asked" in page.inner_text("#reasons")) == (text == doubted)
            assert texts(page, "#reasons tr:not(.quiet) td:first-child") == [entity.text for entity in found[text]]
            assert drawing_faults(page) == []


def test_the_page_asks_for_the_token_and_shows_refusals(browser, extractor):
    token = "a-token-for-this-test"
    with serving(extractor.using(backend="spans"), token) as url, visit(browser, url) as page:
        submit(page, DEEP.text)
        assert "into the Token box" in page.inner_text("#failure")
        page.fill("#token", token)
        submit(page, DEEP.text)
        assert page.is_visible("#entities .label") and page.is_hidden("#failure")
        submit(page, "x" * MAX_BYTES)
        assert "Send less" in page.inner_text("#failure")
        assert "sent before" in page.inner_text("#about")


def test_a_hung_a_proxied_and_a_stopped_server_are_told_apart(browser, extractor):
    with serving(extractor.using(backend="spans")) as url, proxying(url) as proxy, visit(browser, proxy.url) as page:
        page.clock.install()
        proxy.faults["/extract"] = "hang"
        type_and_send(page, "We flew to Oslo.")
        assert page.inner_text("#progress").startswith("Working")
        while not proxy.hanging.is_set():
            page.wait_for_timeout(10)
        page.clock.fast_forward(11_000)
        assert "may be busy or hung" in page.inner_text("#progress")

        proxy.faults = {"/explain": "502"}
        submit(page, DEEP.text)  # takes the place of the send that hangs
        assert texts(page, "#entities .spans") == [DEEP.text]
        assert "The entities came" in page.inner_text("#failure") and "502 Bad Gateway" in page.inner_text("#failure")

        proxy.shutdown()
        proxy.socket.close()
        submit(page, "We flew to Oslo.")
        assert "Cannot reach the server" in page.inner_text("#failure")
        assert texts(page, "#entities .spans, #about") == ["of the text that you sent before", DEEP.text]


def test_the_api_docs_work_without_the_network(browser, extractor):
    with serving(extractor.using(backend="spans")) as url, visit(browser, url) as page:
        page.click("text=API docs")
        page.click(".opblock-summary-path >> text=/extract")
        page.click("text=Try it out")
        page.click("button.execute")
        assert '"location"' in page.inner_text(".live-responses-table .highlight-code")
