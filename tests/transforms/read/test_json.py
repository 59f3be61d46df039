import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.pipelines import InputError
from corpusmill.transforms.read import sources
from corpusmill.transforms.read.formats import json_document, json_lines
from tests.support import read, shared, texts_in, write_jsonl

RECORDS = [{"id": 1, "text": "eins"}, {"id": 2, "text": 'zw"ei ]}'}]
TEXTS = [record["text"] for record in RECORDS]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize(
    "content",
    [
        LINES,
        "\ufeff\n" + LINES.replace("\n", "\r\n\r\n"),
        LINES.replace("}\n", "},\n"),
        LINES.replace("text", "Text", 1),
        LINES.replace("text", "full_text"),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps(TEXTS),
        json.dumps({"meta": {"n": 2}, "errors": [{"a": 1}], "posts": RECORDS}),
        json.dumps({"count": 2, "anything": RECORDS}, indent=2),
        "".join(json.dumps(record, indent=2) for record in RECORDS),
        "".join(json.dumps({"data": record}) + "\n" for record in RECORDS),
        "".join(json.dumps([record]) + "\n" for record in RECORDS),
    ],
)
def test_json_however_it_was_saved(file, name, content):
    assert texts_in(file(name, content)) == TEXTS


def test_nested_text_and_kept_types(tmp_path):
    rows = [
        {"Post": {"a": {"Body": "x"}}, "id": 1234567890123456789, "tags": ["a"], "ok": True}
    ] * 200
    path = write_jsonl(tmp_path / "a.jsonl", rows)
    kept, _ = read(path, text_column="post.a.body", keep_columns="id,tags,ok")
    assert kept[-1] == {
        "text": "x",
        "id": 1234567890123456789,
        "tags": ["a"],
        "ok": True,
        "row": 199,
    }


@pytest.mark.parametrize("files", [1, 2])
@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, "b"], ["1", "b"]),
        ([1, 2.5], [1.0, 2.5]),
        ([1234567890123456789, 2.5], ["1234567890123456789", "2.5"]),
        ([None, 7], [None, 7]),
        ([True, {"a": 1}], ["true", '{"a": 1}']),
        ([{}, 10**30], ["{}", str(10**30)]),
        ([[], ["a"]], [[], ["a"]]),
    ],
)
def test_a_field_whose_type_varies(tmp_path, monkeypatch, files, values, expected):
    monkeypatch.setattr(sources, "MIN_PART_BYTES", 1000)
    rows = [{"text": "x", "v": value} for value in values]
    for n in range(files):
        write_jsonl(tmp_path / f"{n}.jsonl", rows[n::files])
    assert [row["v"] for row in read(tmp_path, keep_columns="v")[0]] == expected


ODD_LINES = {
    b'{"text": "halb \\ud83d"}': "halb \ufffd",
    b'{"text": "halb \\ude02"}': "halb \ufffd",
    b'{"text": 7, "x": NaN}': "7",
    b'{"text": null}': "",
    b'{"TEXT": "laut"}': "laut",
    b'{"text": "a", "text": "b"}': "b",
    b'{"text": "a"} {"text": "b"}': "unreadable",
    b'{"text": "ab': "unreadable",
    b'{"text": "\xff"}': "unreadable",
    b'{"text": ["a"]}': "unreadable",
    b"17": "unreadable",
    b'{"delete": 1}': "missing_text",
    b'{"text": "a", "x": ' + b"[" * 5000 + b"]" * 5000 + b"}": "too_deep",
    b'{"text": "' + b"a" * 30_000 + b'"}': "too_large",
}


@given(st.lists(st.sampled_from(list(ODD_LINES)), max_size=3), st.sampled_from([300, 1 << 20]))
@settings(max_examples=60)
def test_rows_around_an_odd_one_survive_wherever_the_file_is_cut(
    file, monkeypatch, odd, part_bytes
):
    monkeypatch.setattr(sources, "MIN_PART_BYTES", part_bytes)
    monkeypatch.setattr(json_lines, "_FEW_LINES", 0)
    lines, expected = [], []
    for line in [*odd, None]:
        lines += [b'{"text": "%d"}' % n for n in range(40)] + [line or b""]
        expected += (
            [str(n) for n in range(40)] + [ODD_LINES[line]] * bool(line)
            if line
            else list(map(str, range(40)))
        )
    kept, dropped = read(file("a.jsonl", b"\n".join(lines)), max_row_bytes=20_000)
    found = sorted(
        [(r["row"], r["text"]) for r in kept] + [(r["row"], r["reason"]) for r in dropped]
    )
    assert found == list(enumerate(expected))


@pytest.mark.parametrize("block", [16, 1 << 20])
@pytest.mark.parametrize("wrapper", [b"[%s]", b'{"data": [%s], "meta": {}}'])
@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (b'{"text": oops}', "unreadable"),
        (b'{"text": "\xff"}', "unreadable"),
        (b"[" * 900 + b"]" * 900, "too_deep"),
        (b'{"text": "' + b'a\\"' * 9000 + b'"}', "too_large"),
    ],
)
def test_a_bad_row_in_an_array(file, monkeypatch, block, wrapper, bad, reason):
    monkeypatch.setattr(json_document, "BLOCK_BYTES", block)
    content = wrapper % (b'{"text": "a"},\n' + bad + b',\n{"text": "b"}')
    kept, dropped = read(file("a.json", content), max_row_bytes=5000)
    assert ([row["text"] for row in kept], [row["reason"] for row in dropped]) == (
        ["a", "b"],
        [reason],
    )


def test_a_cut_off_array_is_refused(file):
    with pytest.raises(InputError, match="cut off"):
        read(file("a.json", json.dumps(RECORDS)[:-4]))


def test_records_under_several_keys_need_a_choice(file):
    path = file("a.json", json.dumps({"a": RECORDS[:1], "b": RECORDS[1:]}))
    with pytest.raises(InputError, match=r"input\.records"):
        read(path)
    assert texts_in(path, records="b") == TEXTS[1:]


def test_tweets_have_their_full_text(tmp_path):
    long = {"text": "kurz…", "extended_tweet": {"full_text": "kurz und lang"}}
    reference = {"type": "retweeted", "id": "9"}
    rows = [
        long,
        {"text": "RT @a: ku…", "retweeted_status": long},
        {"full_text": "kurz und lang"},
        {"text": "kurz…", "note_tweet": {"text": "kurz und lang"}},
        {
            "data": [{"text": "RT @a: ku…", "referenced_tweets": [reference]}],
            "includes": {"tweets": [{"id": "9", "text": "kurz und lang"}]},
        },
    ]
    whole, retweet = "kurz und lang", "RT @a: kurz und lang"
    assert (
        texts_in(write_jsonl(tmp_path / "a.jsonl", rows * 50))
        == [whole, retweet, whole, whole, retweet] * 50
    )


@pytest.mark.full
@pytest.mark.parametrize("name", ["flat.jsonl", "kpop.jsonl"])
def test_no_real_retweet_is_cut_short(name):
    retweets = [
        text for text in texts_in(shared(f"data/exports/{name}")) if text.startswith("RT @")
    ]
    assert retweets and not any(len(text) <= 140 and text.endswith("…") for text in retweets)


def test_a_comma_before_a_closing_bracket(file):
    lines = '{"text": "a,}", "tags": [1,],}\n{"text": "b" , }\n'
    assert texts_in(file("a.jsonl", lines)) == ["a,}", "b"]
    assert texts_in(file("a.json", f"[{lines}]")) == ["a,}", "b"]
