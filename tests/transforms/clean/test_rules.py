import re
import sys
import unicodedata
from itertools import product

import ftfy.badness
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.transforms.clean import cleaner, mojibake, repair
from corpusmill.transforms.clean.cleaner import GatedSteps, cleaner_for
from corpusmill.transforms.clean.options import CleanOptions
from corpusmill.transforms.clean.rule import GAP, Scan, apply_edits
from tests.support import CASES, odd_texts, read_jsonl, real_posts


def clean(text, **options):
    return cleaner_for(CleanOptions(**options))(pl.Series([text])).item()


@pytest.mark.parametrize("name", ["cleaning.jsonl", "cleaning-more.jsonl"])
def test_the_cases(name):
    cases = read_jsonl(CASES / name)
    assert [clean(case["text"]) for case in cases] == [case["expected"] for case in cases]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a &amp;amp;amp;lt; b", "a < b"),
        ("&amp;#55357;&amp;#56887; Maske", "Maske"),
        ("halb &#55357; da", "halb \ufffd da"),
        ("&#" + "9" * 5000 + ";", "\ufffd"),
        ("K&Atilde;&para;ln", "Köln"),
        ("Auf\u200clage", "Auflage"),
        ("©\ufe0f weg, © bleibt", "weg, © bleibt"),
        ("1\ufe0f\u20e30\ufe0f\u20e3 Punkte", "10 Punkte"),
        ("gut 😀 :) ja", "gut :) ja"),
        ("„Hallo 😀“ und »😀 du«", "„Hallo“ und » du«"),
        ("( 😀 so) 😀 .5", "(so) .5"),
        ("Lies (https://example.org/a) das", "Lies das"),
        ("++Eilmeldung++ da", "Eilmeldung da"),
        ("**sehr gut** und **fett**", "sehr gut und fett"),
        ("*** Achtung*** da", "Achtung da"),
        ("Sport||Wetter", "Sport | Wetter"),
        ("(gut :))) ja", "(gut :)) ja"),
        ("schade :((( ja", "schade :( ja"),
        ("da https://t.co/abchttps://t.co/def, ja", "da, ja"),
        ("Fotopic.twitter.com/Ab1 und bit.ly/x1.", "Foto und."),
        ("so HTTP://EXAMPLE.ORG/A_(B) und htt…", "so und"),
        ("\\o/ \\o/\\o/", ""),
        ("Echt!!?? 真？！？！ 好。。。。。 so………… ¡¡Ya!!", "Echt!? 真？！ 好。。。 so…… ¡Ya!"),
        ("A<BR>b<br/>c<hr>d<P>e", "A b c d e"),
        ('<div title="a > b">x<img src=a.png>y<!-- <b> --></div>', "x y"),
        ("<style>p > a {}</style>a<script>if (a<b) x('<p>')</script>b", "a b"),
        ("<table><tr><td>a</td><td>b</td></tr></table><o:p>c</o:p>", "a b c"),
        (
            "<p>List&lt;String&gt; <unk> <3 `<br>` und <b>offen",
            "List<String> <unk> <3 `<br>` und offen",
        ),
        ('<p><a href="https://a.de/@x">@<span>x</span></a> <s>alt</s></p>', "@x alt"),
        ('![Bild](https://a.de/b_(c).png) [a [1]](www.a.de "t")!', "Bild a [1]!"),
        ("[https://a.de/b](https://a.de/b) da", "da"),
        ("a <ed><U+00A0><U+00BD><ed><U+00B8><U+0080> b<e2><80><99>s <U+D83D><U+DE00>", "a b’s"),
        (r"""b"it's \xf0\x9f\x98\x80 a\nb \\x41 &amp; c" """, r"it's a b \x41 & c"),
        ("https://a.de/w/東京_(駅)?a=b、次 https://a.de/これ", "、次 これ"),
        ("pastebin.pl/aB3 youtu.be/abc BIT.LY/ABC socket.io/docs/v4 da", "da"),
        ("VOVÃ” e AVÃ”, CAFÃ‰ PÃ… MALMÃ–", "VOVÔ e AVÔ, CAFÉ PÅ MALMÖ"),
        ("â€œAVÃ”â€\x9d", "“AVÔ”"),
        ("“IRMÃ” aus KÃ¶ln", "“IRMÃ” aus Köln"),
        ("**2020** und **Top 10**", "2020 und Top 10"),
        ("geht`s!!! wie geht`s", "geht`s! wie geht`s"),
    ],
)
def test_more_of_each_kind(text, expected):
    assert clean(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "C++11, Notepad++, 2G++ und A+++",
        "f*** you, ***hole",
        "Node.js/React, km/h, 1.5/2, Er ging.Er/Sie kam",
        "a--b@example.org schreibt 1|2",
        "ශ්\u200dරී ලංකා, അവന്\u200d, ᠮᠣᠩ\u180eᠭ",
        "Ελληνικά, русский, עִבְרִית, ไทย, Tiếng Việt, ★ ♪ → ✓",
        "„AMANHÃ“ ‹IRMÃ› “ALEMÃ…”",
        "ATÉ AMANHÃ… e MAÇÃ™",
        "A IRMÃ– disse",
        "VB.NET/Java, asp.net/c#, z.B.so/oder, 5mg.kg/Tag, run.sh/make.sh, README.md/LICENSE",
        "ja|nein, He|him, true|false, A|B",
        "git log --oneline (--all) f((x)) $((1+2)) x**2 2 ** 8 (a+b)**-1 a===b a == b",
        "```\\o/ a!! ((b)) **c**``` ``x--``",
        "好…… 好。。。 ——",
        "cmd <input> <output> Vec<Option> Map<A,B> x<b und <s> a </s> <U+12> <ab><cd>",
        r"b'day isn't mine' b'\xff'",
        r"b'\xe4 ist kein UTF-8'",
        "[a](b) und [1] (2)",
        "NÃO É, Å, café… ½ m² ＡＢＣ ﬁ",
    ],
)
def test_correct_text_stays(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("escapes", "<U+00FC>"),
        ("html", "a<br>b"),
        ("entities", "a &amp; b"),
        ("mojibake", "KÃ¶ln"),
        ("nfc", "o\u0308"),
        ("invisible", "a\u200bb\x07"),
        ("whitespace", " a \t b "),
        ("emoji", "a 👩🏽‍⚕️ 🏴󠁧󠁢󠁳󠁣󠁴󠁿 1️⃣"),
        ("faces", "a \\o/"),
        ("plus_and_star_runs", "+++ a ***"),
        ("pipes", "Ab|c ||"),
        ("repeated_marks", "a!!"),
        ("surplus_brackets", "((a))"),
    ],
)
def test_each_rule_can_be_switched_off(rule, text):
    assert clean(text) != text
    assert clean(text, **{rule: False}) == text


def test_addresses_are_kept_removed_or_masked():
    text = "@ana_1, schreib an info@example.org über https://medium.com/@ana!"
    keep, remove, mask = (
        dict.fromkeys(dict(CleanOptions().masks), how) for how in ("keep", "remove", "mask")
    )
    assert clean(text, **keep) == text
    assert clean(text, **remove) == ", schreib an über!"
    assert clean(text, **mask) == "[USER], schreib an [EMAIL] über [URL]!"


@pytest.mark.parametrize("start", ["https://example.org", "www.example.org", "example.org"])
def test_no_rule_alters_a_kept_link(start):
    link = start + "/@a--b/c–d??e=1++2**3|x||y&copy=((z))"
    options = {"mentions": "remove", "plain_punctuation": True, "patterns": "copy"}
    assert clean(f"Da!! {link} -- @b copy", links="keep", **options) == f"Da! {link} -"


def test_emoji_are_kept_removed_or_named():
    text = "Danke❤️❤️, (👍🏽) guten😷Tag ©"
    assert clean(text, emoji="keep") == clean(text, emoji="false") == text
    assert clean(text, emoji="remove") == clean(text, emoji=True) == "Danke, guten Tag ©"
    assert clean(text, emoji="name") == (
        "Danke :red_heart: :red_heart:, (:thumbs_up_medium_skin_tone:) "
        "guten :face_with_medical_mask: Tag ©"
    )


def test_a_markdown_link_is_kept_or_masked():
    text = "siehe [diese Studie](https://example.org/a)."
    assert clean(text, links="keep") == text
    assert clean(text, links="mask") == "siehe diese Studie [URL]."


def test_blocks_become_lines():
    assert clean("<p>a<br>b</p><p>c</p>", keep_line_breaks=True) == "a\nb\n\nc"


def test_options_that_are_off_by_default():
    assert clean("„a“ – b… it’s", plain_punctuation=True) == '"a" - b... it\'s'
    assert clean("a |LBR| b|LBR|c", patterns=r"\|LBR\|") == "a b c"
    assert clean("ab 😀", patterns=[{"pattern": "(a)", "replacement": "${1}${1}"}]) == "aab"
    assert clean("o_O foo_Of", extra_faces="o_O") == "foo_Of"
    assert clean("\n a 😀\r\n\r\n\n 😀 b  c\u2028d\n", keep_line_breaks=True) == "a\n\nb c\nd"


@pytest.mark.full
@pytest.mark.parametrize(
    "options", [{}, {"links": "keep", "mentions": "mask", "keep_line_breaks": True}]
)
def test_cleaning_real_posts_twice_changes_nothing_more(options):
    once = cleaner_for(CleanOptions(**options))(pl.Series(real_posts()))
    once = once.filter(~pl.Series(real_posts()).str.contains("&lt;/?[a-z]"))  # An escaped tag.
    assert cleaner_for(CleanOptions(**options))(once).to_list() == once.to_list()


NOISE = [
    *" \n\xa0!?-+*|().,;:&#@/…„aöZ1\u200b\u200d\u0308\ufe0f\x00😀",
    *[
        " ",
        "&amp;",
        "amp;",
        "&#128514;",
        "Ã¶",
        "â€¦",
        "\\o/",
        "https://t.co/a",
        "www.a.de",
        "a.de/",
    ],
    *["a@b.de", "<p>", "</b>", "<U+00FC>", "`", "--", "...", "===", "？", "[a](", "Ã”", "A", "“"],
]
noisy = st.lists(
    st.lists(st.sampled_from(NOISE), max_size=12).map("".join), min_size=30, max_size=30
)


def steps_of(plan):
    return [
        s
        for step in plan
        for s in (steps_of(step.steps) if isinstance(step, GatedSteps) else [step])
    ]


@pytest.mark.full
@given(noisy, st.sampled_from(["keep", "remove", "mask"]), st.booleans())
@settings(max_examples=150)
def test_cleaning_settles_and_each_rule_knows_its_edits(texts, links, keep_line_breaks):
    def check_edits(step, _, before, after):
        assert list(map(apply_edits, before, step.edits(before))) == after.to_list()

    run = cleaner_for(CleanOptions(links=links, keep_line_breaks=keep_line_breaks))
    once = run(pl.Series(texts), check_edits)
    assert run(once).to_list() == once.to_list()
    assert not once.str.contains(f"{GAP}|  |^ | $").any()


@given(noisy)
def test_no_gate_hides_a_row_from_its_rule(texts):
    texts = pl.Series(texts)
    for step in steps_of(cleaner._plan(CleanOptions(emails="remove", mentions="mask"))):
        if isinstance(step, Scan) or step in (mojibake.MOJIBAKE, repair.NFC):
            passed_over = texts.filter(~texts.str.contains(step.gate))
            assert step.apply(passed_over).to_list() == passed_over.to_list()


def test_the_nfc_gate_covers_every_character():
    characters = [chr(c) for c in range(sys.maxunicode + 1) if not 0xD800 <= c <= 0xDFFF]
    texts = pl.Series(characters + [unicodedata.normalize("NFD", c) for c in characters])
    passed_over = texts.filter(~texts.str.contains(repair.NFC.gate))
    assert passed_over.filter(passed_over.str.normalize("NFC") != passed_over).to_list() == []


@given(st.lists(st.tuples(odd_texts, st.integers(0, 3), odd_texts), max_size=20))
def test_mojibake_of_any_depth_is_repaired_as_by_ftfy(cases):
    def damaged(text, times):
        return damaged(text.encode().decode("sloppy-windows-1252"), times - 1) if times else text

    texts = [damaged(f"Köln {text}", times) + tail for text, times, tail in cases]
    fixed = mojibake._fix_encodings(pl.Series(texts, dtype=pl.String))
    assert fixed.to_list() == [ftfy.fix_encoding(text) for text in texts]


@pytest.mark.full
def test_the_mojibake_gate_covers_what_ftfy_would_look_at():
    posts = real_posts()
    damaged = [
        p.encode().decode(e, "replace")
        for p in posts[::40]
        for e in ("cp1252", "cp1251", "mac_roman")
    ]
    texts = pl.Series(posts + damaged)
    passed_over = texts.filter(~texts.str.contains(mojibake.MOJIBAKE.gate))
    assert list(filter(ftfy.badness.is_bad, passed_over)) == []


@pytest.mark.parametrize(
    "unit",
    [
        "a.",
        "a",
        "(",
        ")",
        "*a",
        "&amp;",
        "a@",
        "@a.",
        "a%",
        "www.",
        "http://a/(",
        " ",
        "😀 ",
        "\u0301",
        "a-",
        "Ã¶",
        "a.de/[",
        "|",
        *[
            "<a ",
            "<b>",
            "<!--",
            '<a b="',
            "<script>",
            "<e2>",
            "<U+",
            "`a ",
            " `",
            "[",
            "[a](www.",
            "A|b",
        ],
        *["AÃ” ", "?!", "http://a/b/東", "a.py/"],
    ],
)
def test_long_runs_finish(unit):
    """Quadratic work on this much would run for hours."""
    text = "a@" + unit * 100_000 + " x@y.de a.de/b ((!! **"
    for links, names in product(("keep", "remove"), ("keep", "mask")):
        assert not re.search("!!", clean(text, links=links, emails=names, mentions=names))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Danke@StadtKoeln, e@anna RT@AP", "Danke[USER], e[USER] RT[USER]"),
        ("@a@b@c@d@e@f@g@h@i", "[USER]" * 9),
        ("＠anna @किशन @Иван @anna.meier @anna.Danke", "[USER] [USER] [USER] [USER] [USER].Danke"),
        ("@an-na.bsky.social @anna@mastodon.social", "[USER] [USER]"),
        ("Anna.Meier@Example.Org, o'neill@firma.intern", "[EMAIL], [EMAIL]"),
        ("a@example.org.bitte b@example.org.Es иван@почта.рф", "[EMAIL].bitte [EMAIL].Es [EMAIL]"),
        ("an anna.meier@exam…", "an [EMAIL]"),
        ("https://a.de/?to=anna%2Bx%40example.org&b", "https://a.de/?to=[EMAIL]&b"),
        ("tod@s, niñ@s… amig@s.que f@ck 5@100 um @ 5", None),
    ],
)
def test_names_however_they_are_written(text, expected):
    assert clean(text, mentions="mask", emails="mask", links="keep") == (expected or text)
