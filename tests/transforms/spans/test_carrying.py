import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.transforms.clean.cleaner import cleaner_for
from corpusmill.transforms.clean.options import CleanOptions
from corpusmill.transforms.engine.batch import ANNOTATIONS, POSITION, Batch
from corpusmill.transforms.read.formats.records import Unusable
from corpusmill.transforms.read.tags import spans_of
from corpusmill.transforms.spans.annotations import adapt
from corpusmill.transforms.spans.carrying import span_cleaning_step
from corpusmill.transforms.spans.table import SPANS


def carried(*records, **options):
    adapted = [adapt(record, None, False) for record in records]
    texts = pa.array([record["text"] for record in adapted], pa.large_string())
    spans = pa.array([record[ANNOTATIONS] for record in adapted], SPANS)
    rows = pa.table({"text": texts, ANNOTATIONS: spans, POSITION: range(len(texts))})
    return [
        [
            (s["start"], row["text"][s["start"] : s["end"]], s["lost"] or s["changed"])
            for s in row[ANNOTATIONS]
        ]
        for row in span_cleaning_step(CleanOptions(**options))(Batch(rows)).rows.to_pylist()
    ]


def test_spans_follow_bytes_and_named_emoji():
    row = [r"b'Caf\xc3\xa9 in Rom'", {"entities": [[2, 13, "A"], [17, 20, "B"]]}]
    assert carried(row) == [[(0, "Café", "cleaned"), (8, "Rom", "")]]
    assert carried(["❤️Rom❤️", {"entities": [[2, 5, "B"]]}], emoji="name") == [[(12, "Rom", "")]]


def test_spans_move_and_say_what_became_of_them():
    assert carried(
        ["Q&amp;A in Oslo", {"entities": [[11, 15, "L"], [0, 7, "M"]]}],
        ["in  Oslo !", {"entities": [[2, 9, "L"]]}],
        ["a https://t.co/abc b", {"entities": [[10, 14, "L"]]}],
        ["New York City", {"entities": [[4, 13, "A"], [0, 3, "B"], [0, 8, "C"]]}],
        ["Ã¤Ãœber", {"entities": [[2, 7, "L"]]}],
    ) == [
        [(0, "Q&A", "cleaned"), (7, "Oslo", "")],
        [(3, "Oslo", "trimmed")],
        [(2, "", "cleaned_away")],
        [(0, "New", ""), (0, "New York", "overlap"), (4, "York City", "")],
        [(1, "Über", "cleaned")],
    ]


NOISE = [
    " ",
    "  ",
    "\n",
    " &amp; ",
    "&#128514;",
    "😀",
    " ðŸ˜‚ ",
    " https://t.co/a ",
    "!!! ",
    " +++ ",
    " \\o/ ",
    "\u200b ",
    " -- ",
    *["</p><p>", " <U+0001F600> ", "?!?! ", "..... ", " ==== ", ' <a href="x">'],
]
WORDS = ["Oslo", "KÃ¶ln", "Q&amp;A", "Mu\u0308nchen", "Imp|fung", "東京", "Ãœber"]
WORDS += ["K<U+00F6>ln", "<b>Rom</b>", "[Bern](https://a.de/b)"]
phrases = st.builds(
    lambda first, rest: first + "".join(a + b for a, b in rest),
    st.sampled_from(WORDS),
    st.lists(st.tuples(st.sampled_from(NOISE), st.sampled_from(WORDS)), max_size=2),
)


@pytest.mark.full
@given(
    st.lists(st.tuples(st.sampled_from(NOISE), phrases), min_size=1, max_size=3),
    st.sampled_from(["remove", "mask", "keep"]),
)
@settings(max_examples=200)
def test_each_span_covers_the_cleaned_form_of_what_it_covered(pieces, links):
    text, spans = "", []
    for noise, phrase in pieces:
        text += noise + phrase
        spans.append([len(text) - len(phrase), len(text), "X"])
    [found] = carried([text + " 😀", {"entities": spans}], links=links)
    expected = cleaner_for(CleanOptions(links=links))(pl.Series([phrase for _, phrase in pieces]))
    assert [covered for _, covered, _ in found] == expected.to_list()


def offsets(record, utf16=False):
    return [
        (span.start, span.end, span.lost or span.changed)
        for span in adapt(record, None, utf16)[ANNOTATIONS]
    ]


def test_values_are_found_at_word_boundaries():
    record = {
        "sentence": "Oslo, Osloer und Oslo 在東京都",
        "entities": [{"label": "L", "value": v} for v in ("Oslo", "東京", "Rom")],
    }
    assert offsets(record) == [(0, 4, ""), (17, 21, ""), (23, 25, ""), (0, 26, "not_found")]
    assert offsets({"sentence": "in Rom", "entities": {"label": "L", "value": "Rom"}}) == [
        (3, 6, "")
    ]


def test_utf16_offsets():
    span = {"start": 3, "end": 7, "label": "L"}
    assert offsets({"text": "😀 Oslo!", "spans": [span]}, utf16=True) == [(2, 6, "")]
    assert offsets({"text": "😀 Oslo!", "spans": [span | {"text": "Oslo"}]}) == [
        (2, 6, "other_offset_unit")
    ]


@pytest.mark.parametrize(
    "span",
    [
        [3, 1, "L"],
        [0, 99, "L"],
        [-1, 2, "L"],
        ["0", 2, "L"],
        [0.5, 2, "L"],
        {"start": 0, "end": 2, "label": "L", "text": "xy"},
    ],
)
def test_bad_offsets_drop_the_row(span):
    with pytest.raises(Unusable) as error:
        offsets({"text": "Oslo", "entities": [span]})
    assert error.value.reason == "bad_offsets"


@pytest.mark.parametrize(
    "tags", ["I-A I-A B-A O I-B", "B-A I-A B-A O B-B", "B-A L-A U-A O U-B", "B-A E-A S-A O S-B"]
)
def test_tag_schemes(tags):
    assert list(spans_of(tags.split())) == [(0, 2, "A"), (2, 3, "A"), (4, 5, "B")]
