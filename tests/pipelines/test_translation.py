import io
import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import datasets
import pyarrow as pa
import pytest
import sentencepiece
import transformers

from corpusmill.pipelines import InputError
from corpusmill.transforms.tokenize.encoder import encoder_for
from corpusmill.transforms.tokenize.loading import describe
from tests.support import ROOT, T5, mill, shared, tfrecord_rows, tokenizer, write_jsonl

PAIRS = ROOT / "examples/data/pairs.tsv"
SIDES = {"task": "translation", "input__source_column": "de", "input__target_column": "en"}


def multi30k(part="train"):
    folder = shared("data/parallel")
    return folder / f"{part}.de.gz", {
        "task": "translation",
        "input__target_paths": folder / f"{part}.en.gz",
    }


def tatoeba():
    return shared("data/parallel/tatoeba-en-fr.tsv.gz"), {
        "task": "translation",
        "input__columns": "source,target",
    }


def made_up(language, count=1500):
    """Each language has syllables of its own."""
    rng, vowels = (
        random.Random(language),
        {"de": ["a", "ei", "ü", "o", "ä"], "en": ["e", "oo", "i", "ea"]},
    )
    words = [
        "".join(rng.choice("bdfghlmnrstw") + rng.choice(vowels[language]) for _ in range(1 + n % 3))
        for n in range(900)
    ]
    return [
        " ".join(rng.choices(words, k=rng.randint(8, 16))).capitalize() + "." for _ in range(count)
    ]


def made_up_pairs(folder):
    real = [line.split("\t") for line in PAIRS.read_text().splitlines()[1:]]
    pairs = [
        *zip(made_up("de"), made_up("en"), strict=True),
        *((pair[-1], pair[-2]) for pair in real),
    ]
    rows = [{"source": source, "target": target} for source, target in pairs]
    return write_jsonl(folder / "pairs.jsonl", rows), {"task": "translation"}


def train_pieces(*languages):
    lines = [line for language in languages for line in made_up(language)]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=model, vocab_size=600, minloglevel=2
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return model.getvalue(), [
        (processor.id_to_piece(id), processor.get_score(id)) for id in range(3, 600)
    ]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Marian with a model for each side, and mBART and M2M100 with a code for each."""
    folder, pieces = tmp_path_factory.mktemp("tiny"), ["</s>", "<unk>", "<pad>", "<s>"]
    for language in ("de", "en"):
        model, own = train_pieces(language)
        (folder / f"{language}.spm").write_bytes(model)
        pieces += [piece for piece, _ in own]
    (folder / "vocab.json").write_text(
        json.dumps({piece: id for id, piece in enumerate(dict.fromkeys(pieces))})
    )
    de, en, vocab = (str(folder / name) for name in ("de.spm", "en.spm", "vocab.json"))
    transformers.MarianTokenizer(de, en, vocab).save_pretrained(folder / "marian")
    transformers.M2M100Tokenizer(vocab, de).save_pretrained(folder / "m2m")
    specials = [(token, 0.0) for token in ("<s>", "<pad>", "</s>", "<unk>")]
    codes = [
        (code, 0.0) for code in transformers.models.mbart.tokenization_mbart.FAIRSEQ_LANGUAGE_CODES
    ]
    transformers.MBartTokenizer(
        vocab=specials + train_pieces("de", "en")[1] + codes
    ).save_pretrained(folder / "mbart")
    return folder


OPTIONS = {
    T5: {"prefix": "translate German to English: "},
    "marian": {},
    "mbart": {"source_language": "de_DE", "target_language": "en_XX"},
    "m2m": {"source_language": "de", "target_language": "en"},
}


@pytest.mark.parametrize(
    ("name", "corpus"),
    [(name, None) for name in OPTIONS]
    + [
        pytest.param(name, corpus, marks=pytest.mark.full)
        for name in (T5, "marian", "mbart")
        for corpus in (multi30k, tatoeba)
    ],
)
def test_every_row_equals_the_tokenizer_in_target_mode(tmp_path, tiny, name, corpus):
    source, settings = corpus() if corpus else made_up_pairs(tmp_path)
    options, given = OPTIONS[name], name if name == T5 else tiny / name
    out = mill(
        tmp_path,
        source,
        given,
        tokenize=options | {"max_length": 24, "max_target_length": 16},
        **settings,
    )
    languages = (
        {"src_lang": options["source_language"], "tgt_lang": options["target_language"]}
        if name in ("mbart", "m2m")
        else {}
    )
    reference = transformers.AutoTokenizer.from_pretrained(given, **languages)
    sources, targets = (
        [options.get("prefix", "") + text for text in out.column("source")],
        out.column("target"),
    )
    assert (
        out.column("input_ids") == reference(sources, max_length=24, truncation=True)["input_ids"]
    )
    assert (
        out.column("labels")
        == reference(text_target=targets, max_length=16, truncation=True)["input_ids"]
    )
    assert (
        reference(targets[:9])["input_ids"] == reference(text_target=targets[:9])["input_ids"]
    ) == (name == T5)
    assert out.tokenizer(sources[0], text_target=targets[0]) == reference(
        sources[0], text_target=targets[0]
    )
    assert out.manifest["rows"]["kept"] > 0.99 * out.manifest["rows"]["read"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("mbart", {"source_language": "de", "target_language": "en_XX"}, "Did you mean de_DE"),
        ("mbart", {"source_language": "de_DE"}, "target_language must be"),
        ("marian", {"source_language": "de"}, "has no language codes"),
    ],
)
def test_language_codes_are_checked(tmp_path, tiny, name, options, message):
    with pytest.raises(InputError, match=message):
        mill(tmp_path, PAIRS, tiny / name, tokenize=options, **SIDES)


def test_pairs_are_repaired_filtered_and_split_by_their_source(tmp_path):
    pairs = [
        ("GrÃ¼ÃŸe &amp; Küsse!!! 😀 www.a.de", "Greetings &amp; kisses!!! 😀"),
        ("leer", " "),
        ("Online Shop", "online  shop"),
        ("Ja.", "This is a far longer sentence than that."),
        ("我们明天早上去看电影吧", "Let us go and see a film together tomorrow morning, shall we?"),
        *((f"Satz {n % 40}", f"Sentence {n % 80}") for n in range(81)),
    ]
    rows = [{"translation": {"de": de, "en": en}} for de, en in pairs]
    columns = {
        f"input__{side}_column": f"translation.{code}"
        for side, code in (("source", "de"), ("target", "en"))
    }
    out = mill(tmp_path, rows, T5, task="translation", split={"a": 0.5, "b": 0.5}, **columns)
    assert ("Grüße & Küsse!!! 😀 www.a.de", "Greetings & kisses!!! 😀") in zip(
        out.column("source"), out.column("target"), strict=True
    )
    assert [(row["source_row"], row["reason"]) for row in out.dropped] == [
        (1, "empty"),
        (2, "untranslated"),
        (3, "length_ratio"),
        (85, "duplicate"),
    ]
    assert set(out.column("source", "a")).isdisjoint(out.column("source", "b"))


@pytest.mark.full
@pytest.mark.parametrize("padding", ["none", "max_length"])
def test_t5_computes_a_loss_and_tensorflow_reads_the_labels(tmp_path, padding):
    tokenize = {"padding": padding, "max_length": 20, "max_target_length": 14}
    out = mill(
        tmp_path, PAIRS, T5, tokenize=tokenize, output__formats=["parquet", "tfrecord"], **SIDES
    )
    rows = datasets.load_dataset(str(out.path))["train"].select_columns(["input_ids", "labels"])
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(T5)
    assert model(
        **transformers.DataCollatorForSeq2Seq(tokenizer(T5), model)(list(rows))
    ).loss.isfinite()
    labels = [record["labels"] for record in tfrecord_rows(out.path.glob("tfrecord/*"))]
    assert labels == out.column("labels")
    if padding == "max_length":
        assert all(len(row) == 14 and 0 not in row for row in labels) and labels[0][-1] == -100
        assert out.column("input_ids")[0][-1] == 0


def test_word_dictionaries(tmp_path):
    pairs = [("b a PAD, BOS a.", "It's a T-shirt (3.50), see!"), ("c c c b d [PAD]", "x " * 14)]
    rows = [{"source": source, "target": target} for source, target in pairs]
    out = mill(
        tmp_path, rows, "words", task="translation", vocabulary__size=12, tokenize__max_length=11
    )
    source, target = (tokenizer(out.path / "tokenizer" / side) for side in ("source", "target"))
    assert source.convert_ids_to_tokens(range(11)) == [
        "[PAD]",
        "[UNK]",
        "[BOS]",
        "[EOS]",
        "c",
        "PAD",
        "a",
        "b",
        ",",
        ".",
        "BOS",
    ]
    first, second = out.rows()
    assert (
        first["input_ids"] == source(first["source"])["input_ids"] == [2, 7, 6, 5, 8, 10, 6, 9, 3]
    )
    assert 0 not in second["input_ids"] and second["labels"] == [2, *[4] * 9, 3]
    assert target.decode(first["labels"], skip_special_tokens=True) == pairs[0][1]


@pytest.mark.full
def test_a_word_dictionary_for_plain_texts(tmp_path):
    out = mill(tmp_path, shared("data/parallel/val.de.gz"), "words", vocabulary__size=500)
    assert (
        len(out.tokenizer) == 504
        and out.column("input_ids") == out.tokenizer(out.column("text"))["input_ids"]
    )
    assert (
        out.manifest["tokens"]["text"]["rows_with_unk"]
        == sum(1 in ids for ids in out.column("input_ids"))
        > 0
    )


@pytest.mark.full
def test_the_example_trains_and_decodes(tmp_path):
    source, settings = multi30k("val")
    out = mill(tmp_path, source, "words", split={"train": 0.95, "validation": 0.05}, **settings)
    script = [sys.executable, ROOT / "examples/translate.py", out.path, "--minutes", "0.1"]
    assert "BLEU = " in subprocess.run(script, capture_output=True, text=True, check=True).stdout


def test_a_marian_tokenizer_serves_several_threads(tmp_path, tiny):
    """Flink and Dataflow run several bundles in one process."""
    reference = tokenizer(tiny / "marian")
    staged = describe(reference, str(tiny / "marian"), is_target=True)
    texts = [f"A man in a blue shirt is standing on ladder number {n}." for n in range(200)]
    expected = reference(text_target=texts, add_special_tokens=False)["input_ids"]
    with ThreadPoolExecutor(4) as threads:
        found = threads.map(encoder_for(staged).whole_ids, [pa.array(texts)] * 40)
    assert all(ids.to_pylist() == expected for ids in found)
