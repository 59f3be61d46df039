from tests.support import mill


def test_each_filter_gives_its_reason(tmp_path):
    rows = [
        ("ein guter Satz", "DE", False),
        ("a b", "de", False),
        ("Donaudampfschiff", "de", False),
        ("viel " * 9, "de", False),
        ("12 34 56 a", "de", False),
        ("a fine sentence", "en", False),
        ("ein Satz ohne Sprache", None, False),
        ("ein Satz vom Bot", "de", True),
        ("यह अच्छा वाक्य है", "hi", False),
    ]
    bounds = {"min_characters": 5, "max_characters": 40, "min_words": 2, "min_letter_share": 0.5}
    records = [dict(zip(("text", "lang", "bot"), row, strict=True)) for row in rows]
    out = mill(
        tmp_path, records, filter=bounds | {"keep": {"lang": ["de", "hi"]}, "drop": {"bot": "true"}}
    )
    assert out.column("source_row") == [0, 8]
    assert "lang" not in out.rows()[0]
    reasons = ["too_short", "too_short", "too_long", "few_letters", *["column_value"] * 3]
    assert [row["reason"] for row in out.dropped] == reasons
