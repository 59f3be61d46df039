"""The preset, and duplicates among documents."""

import random

import pytest

from corpusmill.pipelines import InputError, Preprocessor, load_config, run
from corpusmill.transforms.dedup.near import rounds
from tests.documents import article, write_crawl
from tests.support import GPT2, ROOT, Output, mill, tokenizer, write_jsonl

MARKDOWN = (
    "# Title!!!  \r\n\r\n\r\n\r\n- a &amp; b <b>bold</b> 😷 :-) https://a.org/x?y=1 @anna\n"
    "\t| a || b |\n***\nsoft\xadhyphen e\u0301 \u200f\\u00e4 <U+00FC>\x0c((x))...\n\n"
)
NOTICE = "We use cookies to improve this site."


def documents(folder, rows, **settings):
    return mill(folder, rows, **{"tokenizer": None, "preset": "documents"} | settings)


def test_markdown_and_source_files_come_out_byte_for_byte(tmp_path):
    files = {
        "README.md": MARKDOWN,
        "pkg/__init__.py": "  x = 1\n",
        "mac.txt": "one\rtwo\r",
        "a.html": "<p>a</p>",
    }
    for path in (*ROOT.glob("transforms/engine/*.py"), *ROOT.glob("docs/[s-t]*.md")):
        files[f"real/{path.name}"] = path.read_bytes().decode()
    for name, text in files.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(text.encode())
    rows = mill(tmp_path, tmp_path / "in", tokenizer=None, input__format="documents").rows()
    assert {row["source_file"]: row["text"] for row in rows} == files


@pytest.mark.full
def test_a_documents_name_says_nothing_of_its_split(tmp_path):
    for name in ("in/train.py", "in/test_it.py", "in2/train/a.md", "in2/test/b.md"):
        write_jsonl(tmp_path / name, [name])
    for folder, splits in {"in": {"train": 2}, "in2": {"train": 1, "test": 1}}.items():
        output = mill(tmp_path, tmp_path / folder, tokenizer=None, input__format="documents")
        assert output.manifest["splits"] == splits


def test_only_damage_is_repaired_and_any_key_beats_the_preset(tmp_path):
    text = "GrÃ¶ÃŸe\x00 \x1b[31mrot  &amp; 😷\n"
    output = documents(tmp_path, [text], clean__entities=True)
    assert output.column("text") == ["Größe rot  & 😷\n"]
    assert Preprocessor.load(output.path).clean(text) == "Größe rot  & 😷\n"


@pytest.mark.full
def test_long_documents_become_windows_and_posts_name_the_preset(tmp_path):
    texts = [article(n, paragraphs=30) for n in range(3)]
    output = documents(tmp_path, texts, tokenizer=GPT2)
    assert len(output.rows()) > 3
    joined = [id for ids in output.column("input_ids") for id in ids]
    assert joined == [id for text in texts for id in tokenizer(GPT2)(text)["input_ids"]]
    assert "preset" not in str(output.manifest["notices"])
    assert "--set preset=documents" in str(mill(tmp_path, texts).manifest["notices"])
    assert "preset" not in str(mill(tmp_path, [texts[0], "Hallo", "Welt"]).manifest["notices"])


def test_a_tokenizer_with_no_limit_needs_no_windows(tmp_path):
    output = documents(tmp_path, [article(1, paragraphs=30)], tokenizer="words")
    assert output.column("window") == [0]


def edited(text, changes, seed):
    words, rng = text.split(" "), random.Random(seed)
    for _ in range(changes):
        words[rng.randrange(len(words))] = str(rng.randrange(10_000))
    return " ".join(words)


def test_near_duplicates_may_differ_in_numbers_but_not_share_only_phrases(tmp_path):
    first = article(1, paragraphs=10)
    words = first.split()
    phrases = [" ".join(words[at : at + 6]) for at in range(0, len(words), 6)]
    texts = [first, edited(first, 4, 0), " ".join(reversed(phrases)), "Four words only here", "Hi"]
    output = documents(tmp_path, texts, dedup__near=True)
    assert [(row["source_row"], row["kept_row"]) for row in output.dropped] == [(1, 0)]


@pytest.mark.full
def test_near_duplicates_are_the_same_when_verified_a_few_at_a_time(tmp_path, monkeypatch):
    texts = [edited(article(n % 40, paragraphs=40), n % 7 * 9, n) for n in range(400)]
    source = write_jsonl(tmp_path / "in.jsonl", texts)
    at_once = documents(tmp_path, source, dedup__near=True)
    monkeypatch.setattr(rounds, "BYTES_AT_ONCE", 200_000)
    assert documents(tmp_path, source, dedup__near=True).dropped == at_once.dropped
    assert 100 < len(at_once.dropped) < 360


@pytest.mark.full
def test_recurring_lines_go_from_all_documents_and_copies_do_not_count(tmp_path):
    code = f"```\n{NOTICE}\n```"
    texts = [f"Home\r\n{article(n)}\n\n  {NOTICE}\n\n---\n\nEnd {n}\n\n{NOTICE}" for n in range(10)]
    texts += [article(20)] * 12 + [
        f"Home\n{NOTICE}",
        f"Home\n{article(20)}",
        f"{article(21)}\n{code}",
    ]
    output = documents(tmp_path, texts, dedup__lines=True)
    assert output.column("text") == [
        *(f"{article(n)}\n\n---\n\nEnd {n}" for n in range(10)),
        article(20),
        texts[-1],
    ]
    assert [(row["reason"], row["text"]) for row in output.dropped[-2:]] == [
        ("only_recurring_lines", texts[-3]),
        ("duplicate", article(20)),
    ]
    assert output.manifest["recurring_lines"] == {"removed": 33, "rows": 12}
    assert f'11</td><td dir="auto">{NOTICE}' in (output.path / "report.html").read_text()

    later = documents(
        tmp_path, [texts[0], article(30)], dedup__lines=True, dedup__against=output.path
    )
    assert [row["reason"] for row in later.dropped] == ["seen_before"]


@pytest.mark.full
def test_a_document_is_judged_without_its_recurring_lines(tmp_path):
    menu = "\n".join(f"Section {a}{b}" for a in "bcdfg" for b in "aeiouy")
    texts = [*(f"{menu}\n{article(n)}" for n in range(10)), f"{menu}\nHello there."]
    assert documents(tmp_path, texts, filter__quality__language="en").rows() == []
    output = documents(
        tmp_path, texts, filter__quality=True, dedup__lines=True, filter__min_words=5
    )
    assert output.column("text") == [article(n) for n in range(10)]
    assert [row["reason"] for row in output.dropped] == ["too_short"]


def test_lines_cannot_be_removed_under_annotations(tmp_path):
    with pytest.raises(InputError, match=r"dedup\.lines is for `task: text`"):
        documents(tmp_path, ["a"], task="ner", dedup__lines=True)


@pytest.mark.full
def test_the_shipped_config_takes_a_crawl_to_tokens(tmp_path):
    settings = {"input.paths": write_crawl(tmp_path / "in", 100), "output.path": tmp_path / "out"}
    run(load_config(ROOT / "configs/web-crawl.yaml", settings))
    output = Output(tmp_path / "out")
    assert output.manifest["rows"] == {"read": 100, "kept": 90, "dropped": {"near_duplicate": 10}}
    assert not any("cookies" in text for text in output.column("text"))
    assert list(output.path.glob("megatron/train-*.idx"))
