"""X and Twitter: the API's versions 1 and 2, where `text` is often cut short, and the archive."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...engine.arrays import TEXT, replace_rows, whole
from ..values import text_array
from .platform import Export, NoPost, Platform, Record, get, list_at, text_at

MARKERS = (
    "full_text", "extended_tweet", "retweeted_status", "referenced_tweets", "referenced_posts",
    "note_tweet", "note_post",
)  # fmt: skip
"""A post with none of these keys has nothing longer than its `text`."""
SCRIPT_START = re.compile(r"\s*(?:window\.YTD|Grailbird\.data)\.[\w.]+\s*=\s*")
"""The archive's files are JSON behind this."""

_SIGNS = frozenset([*MARKERS, "edit_history_tweet_ids", "edit_history_post_ids"])
_TEXTS = (
    ("note_post", "text"), ("note_tweet", "text"), ("extended_tweet", "full_text"), ("full_text",),
    ("text",),
)  # fmt: skip
_NO_POSTS = {
    ("like", "tweetId"): "a like",
    ("delete", "status"): "a notice of deletion",
    ("limit", "track"): "a notice of a limit",
}
_REFERENCES = ["referenced_posts", "referenced_tweets"]
_RETWEET = re.compile(r"RT @\w+: ")
_ORIGINAL = "corpusmill:retweeted"


def _post_in(record: Record) -> Record:
    if "text" in record:
        return record
    for key in TWITTER.wrappers:
        if isinstance(post := record.get(key), dict):
            return post
    return record


def _is_record(record: Record) -> bool:
    if not _SIGNS.isdisjoint(post := _post_in(record)):
        return bool(_own_text(post))
    return len(record) == 1 and any(
        get(record, *path) for path in (("noteTweet", "core"), *_NO_POSTS)
    )


def _text(record: Record) -> str | NoPost:
    post = _post_in(record)
    text = _own_text(post) or text_at(record, "noteTweet", "core", "text")
    if not text:
        return NoPost(next((kind for at, kind in _NO_POSTS.items() if get(record, *at)), "no text"))
    if not text.startswith("RT @"):
        return text
    places = (record.get(_ORIGINAL), _reference(post), post.get("retweeted_status"))
    return _completed(text, next(filter(None, map(_own_text, places)), ""))


def _completed(retweet: str, original: str) -> str:
    marker = _RETWEET.match(retweet)
    return marker[0] + original if marker and original else retweet


def _own_text(post: Any) -> str:
    return next(filter(None, (text_at(post, *place) for place in _TEXTS)), "")


def arrow_fields() -> list[tuple[str, pa.DataType]]:
    """What `texts_in` needs of a post."""
    own = [(key, pa.struct({inner[0]: TEXT}) if inner else TEXT) for key, *inner in _TEXTS]
    references = [(key, pa.list_(pa.struct([("type", TEXT), *own]))) for key in _REFERENCES]
    return [*own, *references, ("retweeted_status", pa.struct(own)), ("includes", pa.struct([]))]


def texts_in(posts: pa.Table) -> pa.Array | None:
    """`_text` for a table of `arrow_fields`. None unless each row is a post with a text."""
    if posts["includes"].null_count < len(posts):
        return None
    texts = _own_texts(whole(posts.to_struct_array()))
    if texts.null_count:
        return None
    rows = np.flatnonzero(pc.starts_with(texts, "RT @").to_numpy(zero_copy_only=False))
    retweets = posts.take(rows)
    originals = _own_texts(whole(retweets["retweeted_status"]))
    # Few exports put the retweeted post into the reference, and those take the long way.
    if any(_own_texts(whole(retweets[key]).flatten()).drop_null() for key in _REFERENCES):
        found = retweets.select(_REFERENCES).to_pylist()
        referenced = text_array([_own_text(_reference(post)) or None for post in found])
        originals = pc.coalesce(referenced, originals)
    whole_ones = np.flatnonzero(originals.is_valid().to_numpy(zero_copy_only=False))
    pairs = zip(
        texts.take(rows[whole_ones]).to_pylist(), originals.drop_null().to_pylist(), strict=True
    )
    return replace_rows(texts, rows[whole_ones], text_array([_completed(*pair) for pair in pairs]))


def _own_texts(posts: pa.StructArray) -> pa.Array:
    found = (pc.struct_field(posts, list(place)) for place in _TEXTS)
    return pc.coalesce(
        *(pc.if_else(pc.equal(t, ""), None, t) for t in found if t.null_count < len(t)),
        pa.nulls(len(posts), TEXT),
    )


def _reference(post: Any) -> Any:
    references = next(filter(None, (list_at(post, key) for key in _REFERENCES)), [])
    return next((one for one in references if get(one, "type") in ("retweeted", "reposted")), None)


def _on_page(page: Record) -> list[Any]:
    """Version 2 sends retweeted posts beside the page's own, by id. A stream's page has one post."""
    included = list_at(page, "includes", "posts") or list_at(page, "includes", "tweets")
    if not included or "text" in page:
        return []
    by_id = {str(get(post, "id")): post for post in included}

    def completed(record: Any) -> Any:
        reference = _reference(_post_in(record)) if isinstance(record, dict) else None
        return record | {_ORIGINAL: by_id.get(str(reference.get("id")))} if reference else record

    return list(map(completed, list_at(page, "data") or [page]))


TWITTER = Platform(
    "X (Twitter)",
    _is_record,
    _text,
    on_page=_on_page,
    wrappers=("tweet", "data"),
    text_keys=("text", "full_text", "data.text", "tweet.full_text"),
    export=Export(
        posts=r"(?:data/)?(?:tweets?|note-tweet|community-tweet)(?:-part[0-9]+)?\.js",
        others=r"(?:data/)?(?:[^/]+\.js|[^/]+_media/.*)|assets/.*|Your archive\.html",
    ),
)
