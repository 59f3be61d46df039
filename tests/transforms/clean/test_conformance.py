"""Other projects' test files. Each deliberate difference is listed with its reason."""

import json
import re

import polars as pl
import pytest
import yaml

from corpusmill.transforms.clean import repair
from corpusmill.transforms.clean.cleaner import cleaner_for
from corpusmill.transforms.clean.options import CleanOptions
from tests.support import shared


def clean(texts, **options):
    return cleaner_for(CleanOptions(**options))(pl.Series(texts)).to_list()


@pytest.mark.full
def test_html5lib_entities():
    cases = [
        (test["input"], "".join(token[1] for token in test["output"]))
        for path in sorted(shared("data/conformance/html5lib").glob("*.test"))
        for test in json.loads(path.read_text())["tests"]
        if all(token[0] == "Character" for token in test["output"])
    ]
    decoded = repair.ENTITIES.apply(pl.Series([text for text, _ in cases]))
    assert len(cases) > 4000
    for (text, expected), found in zip(cases, decoded, strict=True):
        if ";" not in text or text == "&noti;":
            # Browsers decode these, and would turn `&region=` into `®ion=`.
            assert found == text
        else:
            assert found == expected, text


@pytest.mark.full
def test_ftfy_cases():
    folder = shared("data/conformance/ftfy")
    # known-failures.json holds what ftfy itself gets wrong.
    names = ("in-the-wild", "language-names", "negative", "synthetic")
    cases = [case for name in names for case in json.loads((folder / f"{name}.json").read_text())]
    only_mojibake = {
        key: False for key, value in CleanOptions() if value is True and key != "mojibake"
    }
    found = clean([case["original"] for case in cases], links="keep", emoji="keep", **only_mojibake)
    # `fixed` also straightens quotes and narrows CJK punctuation, which is correct text to us.
    assert found == [case.get("fixed-encoding", case["fixed"]) for case in cases]


@pytest.mark.full
def test_unicode_emoji():
    lines = shared("data/conformance/emoji-test.txt").read_text().splitlines()
    codes = [line.split(";")[0].split() for line in lines if line and not line.startswith("#")]
    emoji = ["".join(chr(int(code, 16)) for code in sequence) for sequence in codes]

    def expected(sequence):
        if sequence in "©®™":  # Bare, these are ordinary signs.
            return f"a {sequence} b"
        return f"a {sequence[0]} b" if sequence[0].isdigit() else "a b"  # A keycap's digit is text.

    texts = [f"a {sequence} b" for sequence in emoji]
    assert len(emoji) > 5000
    assert clean(texts) == list(map(expected, emoji))
    assert clean(texts, emoji=False) == texts
    named = clean(texts, emoji="name")
    assert [t for t in named if not re.fullmatch(r"a (:\S+:|[©®™]) b", t)] == []


# Twitter links only what it could open. We remove what was meant as a link.
MEANT_AS_A_LINK = re.compile(
    "DO NOT [Ee]xtract (invalid URL($|: )|a hyphenated TLD|URL with domain preceeded|URLs containing"
    "|URLs with > 40|URL if preceded|URLs in hashtag)|ignore host names bigger|beginning with a"
    "|without protocol not on"
)


@pytest.mark.full
def test_twitter_text_links():
    tests = yaml.safe_load(shared("data/conformance/twitter-text-extract.yml").read_text())["tests"]
    cases = [case for name, some in tests.items() if "urls" in name for case in some]
    checked = 0
    for case in cases:
        if MEANT_AS_A_LINK.search(case["description"]):
            continue
        links = [link if isinstance(link, str) else link["url"] for link in case["expected"]]
        # A bare domain is no link to us: `gut.Es` and `it.so` are missing spaces.
        rest, expected = case["text"], ""
        for link in links:
            before, _, rest = rest.partition(link)
            expected += before + ("[URL]" if "/" in link or link.startswith("www.") else link)
        assert clean([case["text"]], links="mask") == clean([expected + rest], links="keep"), case
        checked += 1
    assert checked > 75
