import json
import pickle
import random
from collections import Counter

import phonenumbers
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from stdnum import iban, luhn

from corpusmill.pipelines import InputError, Preprocessor
from corpusmill.transforms.clean.cleaner import cleaner_for
from corpusmill.transforms.clean.options import CleanOptions
from corpusmill.transforms.clean.pseudonyms import KEY_VARIABLE
from corpusmill.transforms.clean.rows import cleaning_step
from corpusmill.transforms.engine.batch import Batch
from tests.support import GERMAN_BERT, mill, real_posts

IBAN, CARD = "DE89 3704 0044 0532 0130 00", "4111 1111 1111 1111"
KEY = "a key for these tests alone"


def clean(*texts, **options):
    options = CleanOptions(**{"personal": "mask", **options})
    return cleaner_for(options)(pl.Series(texts)).to_list()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tel.030/227-77045, (0171) 123 45 67.", "Tel.[PHONE], [PHONE]."),
        ("+49 (0)30 1234567 oder 0049 30 1234567 (089 12345678)", "[PHONE] oder [PHONE] ([PHONE])"),
        ("030 1234567/0171 1234567 0221 1234567", "[PHONE]/[PHONE] [PHONE]"),
        ("ab 12 030 1234567 bis 18 Uhr", "ab 12 [PHONE] bis 18 Uhr"),
        ("(202) 456-1111, 202.456.1111, call 2024561111", "[PHONE], [PHONE], call [PHONE]"),
        ("01.42.68.53.00 und 020 7946 0958", "[PHONE] und [PHONE]"),
        (
            f"IBAN{IBAN.replace(' ', '')} BIC, {IBAN.lower()} und so",
            "IBAN[IBAN] BIC, [IBAN] und so",
        ),
        (f"{CARD} 12/29, 3782-822463-10005", "[CARD] 12/29, [CARD]"),
        (
            "192.168.0.1:8080, 8.8.8.8. [2001:db8::1] ::ffff:10.0.0.1 ::1",
            "[IP]:8080, [IP]. [[IP]] [IP] [IP]",
        ),
        (
            "am 03.04.2021, 01/02/2021, 2021-03-04, 03.04.21 09.30-10.45 Uhr, 01.02.-03.04.2021",
            None,
        ),
        ("1.200.000.000 €, 1.234.123.100 Euro, 2.024.561.111, 12 345 678 901, 0,1234567890", None),
        (
            "Version 1.2.3.4, v10.0.0.1, 1.2.3.4.5, Kapitel 2.3.1.4, 12:30:45, std::vector x[1::2]",
            None,
        ),
        ("Drucksache 19/12345, Az. 030 1234567, ISBN 0306406152, Bestellnr. 0301234567", None),
        (
            "1614556800000 2024561111 4111 1111 1111 1112 DE89370400440532013001 4006381333931",
            None,
        ),
    ],
)
def test_what_is_found_and_what_stays(text, expected):
    assert clean(text) == [expected or text]


def test_each_kind_has_its_own_setting_and_regions_are_the_users():
    text = f"@anna a@example.org 030 1234567 {IBAN} {CARD} 10.0.0.1 da"
    assert clean(text, personal="remove") == ["da"]
    assert clean(text, personal="keep") == clean(text, personal=None) == [text]
    assert clean(text, mentions="keep", cards="remove") == ["@anna [EMAIL] [PHONE] [IBAN] [IP] da"]
    assert clean("612 34 56 78, 030 1234567", phone_regions="es") == ["[PHONE], 030 1234567"]
    link = "https://a.de/status/4111111111111111/0301234567"
    assert clean(link, links="keep") == [link]


def digits(rng, count):
    return "".join(rng.choices("0123456789", k=count))


def in_groups(text, between):
    return between.join(text[at : at + 4] for at in range(0, len(text), 4))


def a_phone(rng):
    region = rng.choice(CleanOptions().phone_regions)
    kind = rng.choice(
        [phonenumbers.PhoneNumberType.MOBILE, phonenumbers.PhoneNumberType.FIXED_LINE]
    )
    number = phonenumbers.example_number_for_type(region, kind)
    number.national_number = int(str(number.national_number)[:-4] + digits(rng, 4))
    written = phonenumbers.format_number(number, rng.randrange(3))
    if not phonenumbers.is_valid_number(number):
        return a_phone(rng)
    if written[0] == "0":
        return rng.choice(
            [
                written,
                written.replace(" ", ""),
                written.replace(" ", "/", 1),
                written.replace(" ", "-"),
            ]
        )
    return written


def an_iban(rng):
    country, account = rng.choice(
        [
            ("DE", digits(rng, 18)),
            ("AT", digits(rng, 16)),
            ("FR", digits(rng, 23)),
            ("GB", "NWBK" + digits(rng, 14)),
        ]
    )
    number = country + iban.calc_check_digits(f"{country}00{account}") + account
    return in_groups(rng.choice([number, number.lower()]), rng.choice(["", " ", "\xa0"]))


def a_card(rng):
    start, length = rng.choice([("4", 16), ("53", 16), ("2221", 16), ("6011", 16), ("37", 15)])
    number = start + digits(rng, length - len(start) - 1)
    return in_groups(number + luhn.calc_check_digit(number), rng.choice(["", " ", "-"]))


def an_ip(rng):
    groups = [f"{rng.randrange(1 << 16):x}" for _ in range(7)]
    old = ".".join(str(rng.randrange(256)) for _ in range(4))
    return rng.choice([old, old, ":".join(["2001", *groups]), f"fe80::{groups[0]}:{groups[1]}"])


@pytest.mark.full
@pytest.mark.parametrize(
    ("make", "mask"),
    [(a_phone, "[PHONE]"), (an_iban, "[IBAN]"), (a_card, "[CARD]"), (an_ip, "[IP]")],
)
def test_numbers_planted_in_real_posts_are_found(make, mask):
    rng, planted, marked = random.Random(0), [], []
    for post in rng.sample(real_posts(), 2000):
        words = post.split(" ")
        at, number = rng.randrange(len(words) + 1), make(rng)
        planted.append(" ".join([*words[:at], number, *words[at:]]))
        marked.append(" ".join([*words[:at], mask, *words[at:]]))
    found = Counter(a == b for a, b in zip(clean(*planted), clean(*marked), strict=True))
    print(f"{mask}: {found[True] / 20:.2f}%")
    assert found[True] >= 0.99 * 2000


@pytest.mark.parametrize("unit", ["1 ", "0", "01.", "+4", "DE12 ", "a:", "(0", "1111-"])
def test_long_runs_finish(unit):
    assert clean(unit * 20_000 + " !!")[0].endswith(" !")


def test_a_row_of_scores_is_not_put_to_the_library(monkeypatch):
    monkeypatch.delattr("phonenumbers.PhoneNumberMatcher")
    scores = " ".join(random.Random(0).choices("123456789", k=500))
    assert clean(scores) == [scores]


def everything_in(out):
    for path in (
        path for path in out.path.rglob("*") if path.is_file() and "tokenizer" not in path.parts
    ):
        is_table = path.suffix == ".parquet"
        yield str(pq.read_table(path).to_pylist()) if is_table else path.read_text(errors="replace")


@pytest.mark.full
def test_no_file_keeps_an_original_and_spans_follow(tmp_path):
    texts = [
        f"Oslo &amp; Tel. 030 7654321!!! {IBAN}",
        f"{CARD} 😀 10.9.8.7 Oslo",
        "Oslo https://wa.me/491717654321 !!",
        "030&nbsp;7654321",
    ]
    rows = [
        {"text": text, "entities": [[at := text.find("Oslo"), at + 4, "LOC"]]} for text in texts[:3]
    ]
    rows += [
        {"text": texts[3], "entities": [[0, 9, "X"]]},
        {"text": texts[0], "entities": [[9, 1, "X"]]},
    ]
    for handling in ("mask", "remove"):
        out = mill(tmp_path, rows, task="ner", clean__personal=handling)
        covered = [
            row["text"][e["start"] : e["end"]] for row in out.rows()[:3] for e in row["entities"]
        ]
        assert covered == ["Oslo"] * 3
        content = " ".join(everything_in(out))
        assert [
            secret for secret in ("7654321", "0532", "1111 1111", "10.9.8") if secret in content
        ] == []


@pytest.mark.full
def test_pseudonyms_are_stable_and_the_key_is_in_no_file(tmp_path, monkeypatch):
    rows = [{"text": "Hallo @Zelda und @quirin!!", "by": "quirin"}, {"text": "@zelda", "by": None}]
    settings = {
        "clean": {"mentions": "pseudonym", "pseudonym_columns": "by"},
        "input__keep_columns": "by",
    }
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    with pytest.raises(InputError, match=KEY_VARIABLE):
        mill(tmp_path, rows, **settings)
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    out = mill(tmp_path, rows, cache=tmp_path / "cache", **settings)
    first, second = out.rows()
    assert first["text"] == f"Hallo {second['text']} und @{first['by']}!" and second["by"] is None
    assert mill(tmp_path, rows[::-1], **settings).column("text") == out.column("text")[::-1]
    assert Preprocessor.load(out.path).clean("@ZELDA") == second["text"]
    content = " ".join(everything_in(out)).lower()
    assert "zelda" not in content and "quirin" not in content
    assert not any(
        KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()
    )

    monkeypatch.setenv(KEY_VARIABLE, KEY + "!")
    config = json.loads((out.path / "manifest.json").read_text())["config"]
    source = config["input"]["paths"][0]
    assert (
        mill(tmp_path, source, cache=tmp_path / "cache", **settings).rows()[0]["by"] != first["by"]
    )
    with pytest.raises(InputError, match="key of the pseudonyms changed"):
        mill(tmp_path, source, GERMAN_BERT, output=out.path, **settings)
    with pytest.raises(InputError, match="another key"):
        Preprocessor.load(out.path)


def test_a_step_carries_no_key_and_fails_on_a_worker_with_another(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    sent = pickle.dumps(cleaning_step(CleanOptions(mentions="pseudonym")))
    assert KEY.encode() not in sent
    monkeypatch.setenv(KEY_VARIABLE, KEY + "!")
    with pytest.raises(InputError, match="another key"):
        pickle.loads(sent)(Batch(pa.table({"text": ["@anna"]})))
