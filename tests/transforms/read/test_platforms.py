import json
import random
import shutil

import pytest

from corpusmill.transforms.read.formats import json_document, json_lines
from tests.support import CASES, mill, read, texts_in, write_jsonl

EXPECTED = json.loads((CASES / "sources/expected.json").read_text())


def fates(path, **options):
    kept, dropped = read(path, **options)
    assert {row["reason"] for row in dropped} <= {"not_a_post"}
    rows = sorted([*kept, *dropped], key=lambda row: row["row"])
    return [f"({row['detail']})" if "detail" in row else row["text"] for row in rows]


def test_the_cases_in_one_run(tmp_path):
    ignored = shutil.ignore_patterns("expected.json")
    out = mill(tmp_path, shutil.copytree(CASES / "sources", tmp_path / "in", ignore=ignored))
    found = {name: [] for name in EXPECTED}
    for row in out.rows():
        found[row["source_file"]].append(row["text"])
    assert found == EXPECTED
    assert out.manifest["rows"]["dropped"] == {"not_a_post": 3}
    assert out.manifest["notices"] == [
        f"Read as posts from {name}."
        for name in ("Bluesky", "Mastodon", "Reddit", "Telegram", "X (Twitter)")
    ]


def test_a_named_column_overrides_and_kept_ones_need_no_wrapper():
    sources = CASES / "sources"
    titles = texts_in(sources / "reddit-submissions.jsonl", text_column="title")
    assert titles == ["Nur ein Link", "Eine Frage", "Weg damit"]
    assert texts_in(sources / "telegram-account.json", text_column="type") == ["message"] * 2
    assert texts_in(sources / "telegram.json", text_column="text") == EXPECTED["telegram.json"]
    assert texts_in(sources / "tweets.js", text_column="id") == ["1", "2"]
    kept, _ = read(sources / "tweets.js", keep_columns="id,tweet.id")
    assert [(row["id"], row["tweet.id"]) for row in kept] == [("1", "1"), ("2", "2")]


def test_a_prepared_text_beside_a_platforms_fields_is_the_text(tmp_path):
    rows = [{"subreddit": "de", "body": "roh", "text": "fertig"}]
    assert texts_in(write_jsonl(tmp_path / "a.jsonl", rows)) == ["fertig"]


def test_x_streams_and_likes(tmp_path):
    retweet = {"text": "RT @a: kurz…", "referenced_posts": [{"type": "retweeted", "id": "9"}]}
    original = {"id": "9", "text": "kurz…", "note_post": {"text": "kurz und lang"}}
    rows = [
        {"data": retweet, "includes": {"posts": [original]}},
        {"delete": {"status": {"id": 1}}},
        {"like": {"tweetId": "1", "fullText": "von anderen"}},
    ]
    path = write_jsonl(tmp_path / "a.jsonl", rows)
    expected = ["RT @a: kurz und lang", "(a notice of deletion)", "(a like)"]
    assert fates(path) == fates(path, text_column="data.text") == expected


def test_reddits_api_with_nested_replies(file):
    def listing(*children):
        return {"kind": "Listing", "data": {"children": list(children)}}

    def comment(body, replies=""):
        return {"kind": "t1", "data": {"subreddit": "de", "body": body, "replies": replies}}

    post = {"subreddit": "de", "title": "[deleted by user]", "selftext": "[removed]"}
    more = {"kind": "more", "data": {"count": 3}}
    thread = [
        listing({"kind": "t3", "data": post}),
        listing(comment("oben", listing(comment("unten"), more)), comment("zuletzt")),
    ]
    assert fates(file("a.json", json.dumps(thread))) == [
        "(deleted or removed)", "oben", "unten", "(a link to more comments)", "zuletzt",
    ]  # fmt: skip


def test_mastodons_api_and_direct_messages(file):
    status = {"content": "<p>a</p>", "reblog": None, "visibility": "public", "text": None}
    statuses = [
        status,
        status | {"content": "", "reblog": status},
        status | {"visibility": "direct"},
    ]
    expected = ["<p>a</p>", "(a boost)", "(a direct message)"]
    assert fates(file("a.json", json.dumps(statuses))) == expected
    assert fates(file("b.json", json.dumps({"accounts": [], "statuses": statuses}))) == expected
    readers = ["https://www.w3.org/ns/activitystreams#Public", "https://a.de/users/b"]
    items = [{"type": "Create", "to": [to], "object": {"content": "b"}} for to in readers]
    assert fates(file("c.json", json.dumps({"orderedItems": items}))) == ["b", "(a direct message)"]


def test_blueskys_api_and_events(tmp_path):
    link = {
        "index": {"byteStart": 5, "byteEnd": 17},
        "features": [{"uri": "https://a.de/sehr-lang"}],
    }
    record = {"$type": "app.bsky.feed.post", "text": "Tür a.de/sehr... zu", "facets": [link]}
    post = {"uri": "at://did:plc:a/app.bsky.feed.post/1", "record": record}
    repost = {"post": post, "reason": {"$type": "app.bsky.feed.defs#reasonRepost"}}
    deletion = {"operation": "delete", "collection": "app.bsky.feed.post"}
    rows = [
        {"feed": [{"post": post}, repost], "cursor": "1"},
        {"posts": [post]},
        {"records": [{"uri": post["uri"], "value": record}]},
        record,
        {"did": "did:plc:a", "kind": "commit", "commit": deletion},
        {"did": "did:plc:a", "kind": "identity", "identity": {"handle": "a"}},
    ]
    text = "Tür https://a.de/sehr-lang zu"
    assert fates(write_jsonl(tmp_path / "a.jsonl", rows)) == [
        text, "(a repost)", text, text, text, "(a deletion)", "(another event)",
    ]  # fmt: skip


@pytest.mark.parametrize("is_streamed", [False, True])
def test_a_whole_telegram_account_of_any_size(file, monkeypatch, is_streamed):
    def chat(name, count):
        texts = ([f"{name} ", {"type": "bold", "text": str(n)}] for n in range(count))
        messages = [{"id": n, "type": "message", "text": text} for n, text in enumerate(texts)]
        joined = {"id": -1, "type": "service", "action": "invite_members", "text": ""}
        return {"name": name, "messages": [joined, *messages]}

    account = {
        "contacts": {"list": [{"first_name": "A", "phone_number": "1"}]},
        "chats": {"about": "x", "list": [chat("a", 30), {"name": "leer", "messages": []}]},
        "left_chats": {"list": [chat("b", 2)]},
    }
    if is_streamed:
        monkeypatch.setattr(json_document, "BLOCK_BYTES", 256)
        monkeypatch.setattr(json_document, "_WHOLE_OBJECT", 256)
    service = "(a service message)"
    expected = [service, *(f"a {n}" for n in range(30)), service, "b 0", "b 1"]
    path = file("result.json", json.dumps(account, indent=1))
    assert fates(path, max_row_bytes=1000) == expected


@pytest.mark.parametrize("is_zipped", [False, True])
def test_only_the_posts_of_a_whole_archive_are_read(tmp_path, file, is_zipped):
    note = '[{"noteTweet": {"core": {"text": "ein langer"}}}]'
    file("in/x/data/tweets.js", (CASES / "sources/tweets.js").read_text())
    file("in/x/data/note-tweet.js", f"window.YTD.note_tweet.part0 = {note}")
    file("in/m/outbox.json", '{"orderedItems": [{"type": "Create", "object": {"content": "m"}}]}')
    file("in/t/result.json", '{"messages": [{"id": 1, "type": "message", "text": "t"}]}')
    file("in/x/own.csv", "text\neigen\n")
    others = ["x/data/direct-messages.js", "x/assets/js/a.js", "x/Your archive.html"]
    for name in (*others, "x/data/tweets_media/a.bin", "m/likes.json", "t/files/a.csv"):
        file(f"in/{name}", "text\nprivat\n")
    source = tmp_path / "in"
    if is_zipped:
        source = shutil.make_archive(tmp_path / "all", "zip", source)
    assert texts_in(source) == [
        "m", "t", "ein langer", "Hallo aus dem Archiv", "Tee &amp; Kuchen", "eigen",
    ]  # fmt: skip


@pytest.mark.full
def test_a_test_set_may_hold_records_that_are_no_posts(tmp_path):
    out = mill(tmp_path, ["Guten Morgen", "neu"], dedup__against=CASES / "sources/bluesky.jsonl")
    assert out.column("text") == ["neu"]


def test_names_in_markup_and_escapes_stay_hidden(tmp_path):
    mention = '<a href="https://a.de/users/geheim">@<span class="x">geheim</span></a>'
    out = mill(tmp_path, [f"<p>Hallo {mention}</p>", "du <U+0040>geheim"], clean__mentions="mask")
    assert out.column("text") == ["Hallo [USER]", "du [USER]"]
    assert "geheim" not in (out.path / "report.html").read_text()


def test_posts_of_x_read_in_blocks_as_they_do_one_by_one(tmp_path, monkeypatch):
    rng = random.Random(0)

    def post(depth=0):
        text = rng.choice(["RT @ann_a: cut…", "RT @ä: cut", "RT @ no marker", "plain"])
        places = [
            {"text": text},
            {"full_text": f"{text} whole"},
            {"text": text, "full_text": "", "extended_tweet": {"full_text": f"{text} long"}},
            {"text": text, "note_tweet": {"text": f"{text} note"}, "extended_tweet": None},
        ]
        found = rng.choice(places) | {"id": rng.randrange(1 << 62), "user": {"name": "a"}}
        kind = rng.choice(["retweeted", "quoted"])
        others = [
            {},
            {"referenced_tweets": [{"type": kind, "id": "1"}]},
            *(
                []
                if depth
                else [
                    {"retweeted_status": post(1)},
                    {"referenced_tweets": [{"type": kind, **post(1)}]},
                ]
            ),
        ]
        return found | rng.choice(others) | {"edit_history_tweet_ids": ["1"]}

    rows = [post() for _ in range(3000)]
    rows[2900] = {"delete": {"status": {"id": 1}}}
    path = write_jsonl(tmp_path / "stream.jsonl", rows)
    parsed, parse = [], json_lines._parse
    monkeypatch.setattr(json_lines, "_parse", lambda *args: parsed.append(1) or parse(*args))
    in_blocks = read(path, keep_columns="id,user.name")
    assert len(parsed) < 1000
    monkeypatch.setattr(json_lines, "_plain_schema", lambda *_: None)
    assert read(path, keep_columns="id,user.name") == in_blocks
