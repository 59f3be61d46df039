import pytest

from corpusmill.pipelines import InputError
from tests.support import mill, read

DOCTYPE = '<!DOCTYPE tmx SYSTEM "tmx14.dtd">'


def tmx(*units, start=DOCTYPE):
    def variants(unit):
        return "".join(
            f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items()
        )

    body = "\n".join(
        f'<tu tuid="{n}"><prop type="topic">x</prop>{variants(unit)}</tu>'
        for n, unit in enumerate(units)
    )
    return f'{start}<tmx version="1.4"><header srclang="en"/><body>{body}</body></tmx>'


def pairs(path, **options):
    kept, dropped = read(path, "translation", **options)
    return [(row["source"], row["target"]) for row in kept], [row["reason"] for row in dropped]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_units_become_pairs_without_their_markup(file, encoding):
    bold = "<bpt i='1'>&lt;b&gt;</bpt>Grüße<ept i='1'>&lt;/b&gt;</ept> &amp;&nbsp;<hi>mehr</hi>"
    content = tmx({"de-DE": bold, "EN-us": "Hello"}, {"en-US": "alone"})
    path = file("a.tmx", f'<?xml version="1.0" encoding="{encoding}"?>{content}'.encode(encoding))
    assert pairs(path) == ([("Hello", "Grüße &&nbsp;mehr")], ["missing_text"])
    assert pairs(path, source_column="de")[0] == [("Grüße &&nbsp;mehr", "Hello")]
    kept, _ = read(path, "translation", keep_columns="tuid,topic")
    assert (kept[0]["tuid"], kept[0]["topic"]) == ("0", "x")


def test_more_than_two_languages_need_a_choice(file):
    path = file("a.tmx", tmx({"en": "one", "de": "eins", "fr": "un"}))
    with pytest.raises(InputError, match="has the languages en, de, fr"):
        pairs(path)
    assert pairs(path, target_column="fr")[0] == [("one", "un")]


def test_nothing_is_expanded_or_fetched(file):
    secret, dtd = file("secret.txt", "geheim"), file("own.dtd", '<!ENTITY a "geheim">')
    unit = {"en": "&a;", "de": "b"}
    for entity in ('"aaaa"', f'SYSTEM "file://{secret}"'):
        with pytest.raises(InputError, match="declares entities"):
            pairs(file("a.tmx", tmx(unit, start=f"<!DOCTYPE tmx [<!ENTITY a {entity}>]>")))
    path = file("a.tmx", tmx(unit, start=f'<!DOCTYPE tmx SYSTEM "file://{dtd}">'))
    assert pairs(path)[0] == [("&a;", "b")]


def test_damage_and_limits(file):
    good = {"en": "one", "de": "eins"}
    for content, cause in {
        tmx(good)[:-9]: "cut off",
        "<rss/>": "no TMX",
        tmx({"en": "<hi>" * 200}): "levels deep",
        tmx({"en": f"<!--{'a' * 4_000_000}-->"}): "a tag or a comment",
    }.items():
        with pytest.raises(InputError, match=cause):
            pairs(file("a.tmx", content), max_row_bytes=1000)
    path = file("a.tmx", tmx(good | {"de": "a" * 3_000_000}, good))
    assert pairs(path, max_row_bytes=1000) == ([("one", "eins")], ["too_large"])


@pytest.mark.full
def test_filters_for_numbers_and_letters_are_opt_in(tmp_path, file):
    agree = [
        ("It costs 1,200.50 now", "Es kostet 1 200,5 jetzt"),
        ("I have two cats", "Ich habe 2 Katzen"),
        ("at 8:00 on the 3rd", "am 03. um 8 Uhr"),
        ("about 25 people", "حوالي ٢٥ شخصا"),
    ]
    differ = [("page 12 of it", "Seite 21 davon"), ("born in 1990", "dort geboren")]
    units = ({"en": a, "de": b} for a, b in [*agree, *differ, ("a 1 + 1 = 2", "b 1 + 1 = 2")])
    path = file("a.tmx", tmx(*units))
    assert mill(tmp_path, path, None, task="translation").dropped == []
    filters = {"same_numbers": True, "min_letter_share": 0.4}
    out = mill(tmp_path, path, None, task="translation", filter=filters)
    assert [row["reason"] for row in out.dropped] == ["numbers_differ"] * 2 + ["few_letters"]
