"""Made-up text: in place of the real data where that is absent, and in scripts that it lacks."""

import gzip
import json
import random
from collections.abc import Iterator
from itertools import accumulate, islice
from pathlib import Path

import polars as pl
import regex

from tests.documents import page

SCRIPTS = {
    "Chinese": (r"\p{Han}+", "，。"),
    "Japanese": (r"[\p{Hiragana}\p{Katakana}ー]+|\p{Han}{1,2}", "、。"),
    "Thai": (r"\p{Thai}+", "  "),
}
_COMMON = "the of and to in that with have der die und von mit"
_DAMAGE = ("&amp;", "😀", "!!!", "KÃ¶ln", "@anna_b", "#Thema", "https://t.co/a", "2020,")


def sentences(seed: int) -> Iterator[str]:
    """Words of random syllables, as frequent as Zipf's law has them."""
    rng = random.Random(seed)
    syllables = [
        a + b + c for a in "bdfghklmnprstw" for b in "aeiouü" for c in ("", "n", "r", "st")
    ]
    words = _COMMON.split() + ["".join(rng.choices(syllables, k=1 + n % 3)) for n in range(200_000)]
    weights = list(accumulate(1 / (rank + 3) for rank in range(len(words))))
    while True:
        yield " ".join(rng.choices(words, cum_weights=weights, k=rng.randint(8, 30))).capitalize()


def unspaced_posts(script: str) -> Iterator[str]:
    """XLM-R's pieces in that script, each as often as its score says that it is in real text."""
    from transformers import AutoTokenizer

    pattern, (comma, stop) = SCRIPTS[script]
    backend = AutoTokenizer.from_pretrained("FacebookAI/xlm-roberta-base").backend_tokenizer
    scored = json.loads(backend.to_str())["model"]["vocab"]
    scored = [(piece, score) for piece, score in scored if regex.fullmatch(pattern, piece)]
    pieces, weights = [piece for piece, _ in scored], list(accumulate(2.718**s for _, s in scored))
    rng = random.Random(0)
    while True:
        runs = (rng.choices(pieces, cum_weights=weights, k=rng.randint(3, 12)) for _ in range(5))
        yield comma.join(map("".join, runs)) + stop


def write_data(_: Path, folder: Path, __: int) -> None:
    """The files of the real data that the benchmark reads."""
    rng, source = random.Random(0), sentences(0)
    for name in ("documents", "parallel", "ner", "web"):
        (folder / name).mkdir()
    posts = [
        " ".join([text, *rng.sample(_DAMAGE, rng.choice([0, 0, 1]))])
        for text in islice(source, 100_000)
    ]
    pl.DataFrame({"source": "made up", "text": posts}).write_parquet(folder / "posts.parquet")
    articles = [
        "\n\n".join(". ".join(islice(source, 4)) + "." for _ in range(8)) for _ in range(1000)
    ]
    lines = (article.replace("\n\n", " ") for article in articles)
    (folder / "documents/10kgnad-test.csv").write_text("\n".join(lines), "utf-8")
    web = pl.DataFrame({"html": list(map(page, articles)), "article": articles})
    web.write_parquet(folder / "web/articles.parquet")
    for side in ("en", "de"):
        content = "\n".join(islice(source, 30_000)).encode()
        (folder / f"parallel/train.{side}.gz").write_bytes(gzip.compress(content))
    tagged = (
        "\n".join(f"{word}\t{rng.choice(['O'] * 19 + ['B-name'])}" for word in text.split())
        for text in islice(source, 3000)
    )
    (folder / "ner/wnut17train.conll").write_text("\n\n".join(tagged), "utf-8")
