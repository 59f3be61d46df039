"""Grows small real data sets into benchmark inputs of any size. Each maker fills a folder."""

import gzip
import html
import json
import random
import re
import string
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import accumulate, count, islice, starmap
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tests.documents import record, response

from .made_up import unspaced_posts

Maker = Callable[[Path, Path, int], None]
"""Takes the real data's folder, the folder to fill, and the number of rows."""
_PARAGRAPH = re.compile(r"(?s)(<p(?:\s[^>]*)?>)(.{0,3000}?)</p>")
_LINK = re.compile(r"https?://\S+")


def _splice(rng: random.Random, first: list[str], second: list[str], share: float) -> list[str]:
    """One word in fifty gets a random ending, so that the vocabulary grows as real text's does."""
    words = first[: int(len(first) * share) + 1] + second[int(len(second) * share) :]
    if rng.random() < len(words) / 50 and words[at := rng.randrange(len(words))].isalpha():
        words[at] += "".join(rng.choices(string.ascii_lowercase, k=3))
    return words


def _posts(data: Path, seed: int) -> Iterator[str]:
    """The start of one real post and the end of another. One in ten repeats with another link."""
    pool, by_source = pl.read_parquet(data / "posts.parquet").rows(), defaultdict(list)
    for source, text in pool:
        by_source[source].append(text.split(" "))
    rng, earlier = random.Random(seed), list[str]()
    alphabet = string.ascii_letters + string.digits
    while True:
        if earlier and rng.random() < 0.1:
            text = rng.choice(earlier)
        else:
            posts = by_source[rng.choice(pool)[0]]
            text = " ".join(
                _splice(rng, rng.choice(posts), rng.choice(posts), rng.uniform(0.2, 0.8))
            )
            earlier += [text] * ("://" in text and len(earlier) < 500_000)
        yield _LINK.sub(lambda _: "https://t.co/" + "".join(rng.choices(alphabet, k=10)), text)


def _write(folder: Path, records: Iterable[dict[str, Any]], rows: int, files: int = 8) -> None:
    numbered = ({"id": str(n), **record} for n, record in enumerate(records))
    for part in range(files):
        with open(folder / f"part-{part:05}.jsonl", "w", encoding="utf-8") as out:
            out.writelines(
                json.dumps(r, ensure_ascii=False) + "\n" for r in islice(numbered, rows // files)
            )


def _from_posts(change: Callable[[str], str], files: int | None = 8) -> Maker:
    def make(data: Path, folder: Path, rows: int) -> None:
        records = ({"text": change(post)} for post in _posts(data, seed=rows))
        _write(folder, records, rows, files or rows // 5)

    return make


posts = _from_posts(str)
one_file = _from_posts(str, files=1)
tiny_files = _from_posts(str, files=None)
mojibake = _from_posts(lambda post: post.replace("e", "é").encode().decode("latin-1"))


def in_script(script: str) -> Maker:
    def make(_: Path, folder: Path, rows: int) -> None:
        _write(folder, ({"text": post} for post in unspaced_posts(script)), rows)

    return make


def api_records(data: Path, folder: Path, rows: int) -> None:
    """As version 2 of X's API gives them, a post a line."""

    def record(number: int, post: str) -> dict[str, Any]:
        counts = dict.fromkeys(
            ("retweet_count", "reply_count", "like_count", "quote_count"), number % 97
        )
        found = {"text": post, "edit_history_tweet_ids": [str(number)], "public_metrics": counts}
        found |= {
            "author_id": str(number * 7919),
            "lang": "de",
            "created_at": "2021-03-01T12:00:00.000Z",
        }
        if number % 3 == 0:
            kind = "retweeted" if post.startswith("RT @") else "replied_to"
            found["referenced_tweets"] = [{"type": kind, "id": str(number * 31)}]
        return found

    _write(folder, starmap(record, enumerate(_posts(data, seed=rows))), rows)


def labelled(data: Path, folder: Path, rows: int) -> None:
    _write(folder, ({"text": p, "label": "abc"[len(p) % 3]} for p in _posts(data, seed=rows)), rows)


def test_set(data: Path, folder: Path, _: int) -> None:
    _write(folder, ({"text": post} for post in _posts(data, seed=1)), 20_000, files=1)


def like_llama(data: Path, folder: Path, _: int) -> None:
    """A tokenizer built as Llama 2's is: BPE with bytes to fall back on, and no splitter."""
    import tokenizers
    from tokenizers.pre_tokenizers import Metaspace
    from transformers import PreTrainedTokenizerFast

    backend = tokenizers.Tokenizer(tokenizers.models.BPE(unk_token="<unk>", byte_fallback=True))
    backend.pre_tokenizer = Metaspace()
    first = ["<unk>", *(f"<0x{byte:02X}>" for byte in range(256))]
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=32_000, special_tokens=first, show_progress=False
    )
    backend.train_from_iterator(islice(_posts(data, seed=0), 50_000), trainer)
    backend.pre_tokenizer = Metaspace(prepend_scheme="first", split=False)
    spec = json.loads(backend.to_str()) | {"added_tokens": []}
    backend = tokenizers.Tokenizer.from_str(json.dumps(spec))
    PreTrainedTokenizerFast(tokenizer_object=backend, unk_token="<unk>").save_pretrained(folder)


def finished_output(data: Path, folder: Path, rows: int) -> None:
    from corpusmill.pipelines import run

    with tempfile.TemporaryDirectory() as source:
        posts(data, Path(source), rows)
        tokenizer = "google-bert/bert-base-german-cased"
        run({"input.paths": source, "output.path": folder, "tokenizer": tokenizer})


def in_format(ending: str) -> Maker:
    def make(data: Path, folder: Path, rows: int) -> None:
        table = pl.DataFrame({"text": list(islice(_posts(data, seed=rows), rows))}).with_row_index(
            "id"
        )
        path = folder / f"posts.{ending}"
        if ending == "xlsx":
            import openpyxl

            book = openpyxl.Workbook(write_only=True)
            sheet = book.create_sheet()
            for row in (
                table.columns,
                *table.with_columns(pl.col("text").str.replace_all(r"\p{Cc}|^=", " ")).rows(),
            ):
                sheet.append(row)
            return book.save(path)
        {
            "csv": table.write_csv,
            "parquet": table.write_parquet,
            "arrow": table.write_ipc,
            "json": table.write_json,
            "jsonl.gz": lambda p: p.write_bytes(gzip.compress(table.write_ndjson().encode(), 3)),
            "txt": lambda p: p.write_text(
                "\n".join(table["text"].str.replace_all("\n", " ")), "utf-8"
            ),
        }[ending](path)

    return make


def documents(data: Path, folder: Path, rows: int) -> None:
    lines = (data / "documents/10kgnad-test.csv").read_text("utf-8").splitlines()
    sentences, rng = (
        [s.split() for line in lines for s in line.split(". ") if s.split()],
        random.Random(rows),
    )

    def paragraph() -> str:
        return ". ".join(
            " ".join(_splice(rng, *rng.choices(sentences, k=2), 0.5)) for _ in range(5)
        )

    _write(folder, ({"text": "\n\n".join(paragraph() for _ in range(10))} for _ in count()), rows)


def crawl(data: Path, folder: Path, rows: int) -> None:
    """Real pages with their paragraphs written anew. One in ten nearly repeats an earlier one."""
    real, rng = pl.read_parquet(data / "web/articles.parquet"), random.Random(rows)
    english = real.filter(pl.col("article").str.count_matches(" the ") > 5)
    sentences = [s.split() for text in english["article"] for s in text.split(". ") if s.split()]

    def paragraph(old: re.Match[str], rng: random.Random) -> str:
        count = len(re.sub("<[^>]*>", "", old[2])) // 130
        spliced = (_splice(rng, *rng.choices(sentences, k=2), 0.5) for _ in range(count))
        text = html.escape(" ".join(" ".join(words).rstrip(".") + "." for words in spliced))
        return f"{old[1]}{text or old[2]}</p>"

    def records(number: int) -> Iterator[bytes]:
        own = random.Random(rng.randrange(number + 1) if rng.random() < 0.1 else number)
        page = _PARAGRAPH.sub(partial(paragraph, rng=own), own.choice(english["html"]))
        page, url = page.replace(".</p>", f". ({number})</p>", 3), f"https://example.org/{number}"
        yield record(b"GET / HTTP/1.1\r\n\r\n", "request", url)
        yield response(page, content_type="text/html; charset=utf-8", url=url)

    for part in range(8):
        with open(folder / f"{part}.warc.gz", "wb") as out:
            for number in range(part * rows // 8, (part + 1) * rows // 8):
                out.writelines(gzip.compress(one, 4) for one in records(number))


def pairs(data: Path, folder: Path, rows: int) -> None:
    sides = (
        gzip.decompress((data / f"parallel/train.{c}.gz").read_bytes()).decode()
        for c in ("en", "de")
    )
    real = list(
        zip(*([line.split() or ["."] for line in side.split("\n")] for side in sides), strict=True)
    )
    rng = random.Random(rows)

    def pair() -> dict[str, str]:
        first, second, share = rng.choice(real), rng.choice(real), rng.uniform(0.2, 0.8)
        return {
            name: " ".join(_splice(rng, first[n], second[n], share))
            for n, name in enumerate(("source", "target"))
        }

    _write(folder, (pair() for _ in count()), rows)


def entities(data: Path, folder: Path, rows: int) -> None:
    """The same sentences twice: as spans in `spans/`, and as words with tags in `words/`."""
    blocks = re.split(r"\n\s*\n", (data / "ner/wnut17train.conll").read_text("utf-8").strip())
    real, rng = [block.split("\n") for block in blocks], random.Random(rows)
    numbers = {
        tag: n for n, tag in enumerate(sorted({line.split("\t")[1] for s in real for line in s}))
    }
    forms: dict[str, list[dict[str, Any]]] = {"spans": [], "words": []}
    for _ in range(rows):
        lines = _splice(rng, *rng.choices(real, k=2), rng.uniform(0.2, 0.8))
        words, tags = map(list, zip(*(line.split("\t") for line in lines), strict=True))
        words = _splice(rng, words, [], 1)
        spans: list[dict[str, Any]] = []
        for start, word, tag in zip(
            accumulate((len(w) + 1 for w in words), initial=0), words, tags, strict=False
        ):
            if tag[0] == "I" and spans and spans[-1]["end"] == start - 1:
                spans[-1]["end"] = start + len(word)
            elif tag != "O":
                spans.append({"start": start, "end": start + len(word), "label": tag[2:]})
        forms["spans"].append({"text": " ".join(words), "entities": spans})
        forms["words"].append({"tokens": words, "tags": [numbers[tag] for tag in tags]})
    for name, records in forms.items():
        (folder / name).mkdir()
        _write(folder / name, records, rows)


def vectors(_: Path, folder: Path, rows: int) -> None:
    """The embeddings of XLM-R's vocabulary in a small model, and a rotation of them with noise.

    A word and its translation then have a cosine of about 0.65, as real ones do.
    """
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    model = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    with safe_open(hf_hub_download(model, "model.safetensors"), "np") as weights:
        source = weights.get_tensor("embeddings.word_embeddings.weight")[:rows]
    rng, source = np.random.default_rng(rows), source - source.mean(axis=0)
    source /= source.std(axis=1, keepdims=True)
    rotation = np.linalg.qr(rng.standard_normal((source.shape[1],) * 2, np.float32))[0]
    target = (source + 1.2 * rng.standard_normal(source.shape, np.float32)) @ rotation
    for name, matrix in {"source": source, "target": target}.items():
        table = pl.DataFrame(matrix).insert_column(
            0, pl.Series("word", [f"w{n}" for n in range(rows)])
        )
        table.write_csv(
            folder / f"{name}.vec", separator=" ", include_header=False, float_precision=4
        )
    for name, numbers in {"train": range(rows // 5), "test": range(rows - 1000, rows)}.items():
        (folder / f"{name}.txt").write_text("".join(f"w{n} w{n}\n" for n in numbers))
