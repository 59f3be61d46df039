import os
import re
import shutil

import pytest

from tests.documents import write_crawl
from tests.support import GPT2, ROOT, SAMPLE, mill, read_jsonl


def marked_under(page, rule):
    row = re.search(rf"(?s)>{rule}</td>.*?</tr>", page)[0]
    return re.findall(r"<(del|ins)>(.*?)</", row)


def test_an_example_marks_its_own_rules_change(tmp_path):
    page = (mill(tmp_path, ["Tee &amp; Kuchen!!! 😀 für alle"]).path / "report.html").read_text()
    assert marked_under(page, "entities") == [("del", "amp;")]
    assert marked_under(page, "repeated marks") == [("del", "!!")]
    assert marked_under(page, "emoji") == [("del", "😀 ")]


def test_a_change_deep_in_a_document_is_shown(tmp_path):
    output = mill(tmp_path, ["Ein Satz. " * 500 + "KÃ¶ln am Rhein"], preset="documents")
    assert ("ins", "Köln") in marked_under((output.path / "report.html").read_text(), "mojibake")


def reports(folder):
    hostile = [
        "x" * 3000,
        '<img src="http://127.0.0.1:9/a"> <script>1</script>!!!',
        "سلام " * 90,
    ] * 2
    posts = [row["text"] for row in read_jsonl(SAMPLE)] + hostile
    yield mill(folder, posts, vocabulary__add=25, dedup__near=True, clean__html=False)
    crawl = {
        "filter__quality__thresholds__few_words": 180,
        "dedup__lines": True,
        "dedup__overlap": SAMPLE,
    }
    yield mill(folder, write_crawl(folder / "crawl", 60), GPT2, **crawl)
    split = {"train": 0.4, "validation": 0.3, "test": 0.3}
    yield mill(folder, ROOT / "examples/data/reviews.csv", task="classification", split=split)
    yield mill(folder, ROOT / "examples/data/entities.jsonl", task="ner")


@pytest.mark.full
def test_in_a_browser_nothing_overflows_and_nothing_is_requested(tmp_path):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND"]
    urls = [(output.path / "report.html").as_uri() for output in reports(tmp_path)]
    too_wide = """[document.documentElement, ...document.querySelectorAll("section")]
        .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.innerText.slice(0, 40))"""
    with sync_playwright() as playwright:
        # Chromium refuses its sandbox to root.
        browser = playwright.chromium.launch(
            executable_path=chromium, args=flags, chromium_sandbox=os.geteuid() != 0
        )
        page, requested = browser.new_page(), []
        page.on("request", lambda request: requested.append(request.url))
        for url in urls:
            page.goto(url)
            for width in (1400, 360):
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate(too_wide) == [], (url, width)
        browser.close()
    assert requested == urls
