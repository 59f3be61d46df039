"""The shortcuts must give the tokenizer's own ids, whatever the text."""

import json
import random
import string

import polars as pl
import pyarrow as pa
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import normalizers, pre_tokenizers
from transformers import ByT5Tokenizer, PreTrainedTokenizerFast

from corpusmill.transforms.engine.arrays import id_lists
from corpusmill.transforms.tokenize import cache, chunks, structure, word_piece
from corpusmill.transforms.tokenize.chunks import Chunks
from corpusmill.transforms.tokenize.encoder import encode, encoder_for
from corpusmill.transforms.tokenize.frame import Frame
from corpusmill.transforms.tokenize.loading import stage, stage_tokenizer
from corpusmill.transforms.tokenize.options import TokenizeOptions
from corpusmill.transforms.tokenize.word_piece import WordPieces
from tests.support import (
    GERMAN_BERT,
    GPT2,
    MODERN_BERT,
    ROBERTA,
    SAMPLE,
    SMOL_LM,
    T5,
    TOKENIZERS,
    XLMR,
    mill,
    odd_texts,
    read_jsonl,
    shared,
    tokenizer,
)


def ids_of(texts, staged):
    column = pa.array(texts, pa.large_string())
    return encode(encoder_for(staged), column, Chunks.cut(column)).to_pylist()


def assert_same_on_odd_texts(reference, staged, examples=40, kind=odd_texts):
    @given(st.lists(kind, min_size=25, max_size=25))
    @settings(max_examples=examples)
    def check(texts):
        assert ids_of(texts, staged) == reference(texts, add_special_tokens=False)["input_ids"]

    check()


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "add"), [(GERMAN_BERT, 0), (GPT2, 0), *((n, 900) for n in TOKENIZERS)]
)
def test_real_posts_and_odd_texts(tmp_path, name, add):
    out = mill(
        tmp_path, shared("data/posts.parquet"), name, vocabulary__add=add, filter__sample=0.25
    )
    reference, base = out.tokenizer, tokenizer(name)
    texts, ids = out.column("text"), out.column("input_ids")
    assert ids[::100] == reference(texts[::100], truncation=True)["input_ids"]
    # That call has set up the backend, which gives the same ids without the cost of offsets.
    encode = reference.backend_tokenizer.encode_batch_fast
    expected = [row.ids for at in range(0, len(texts), 500) for row in encode(texts[at : at + 500])]
    unlike = [text for text, a, b in zip(texts, ids, expected, strict=True) if a != b]
    assert [text for text in unlike if not any(s in text for s in base.all_special_tokens)] == []
    assert_same_on_odd_texts(reference, stage(reference, str(tmp_path / "staged"), name))

    assert len(reference) == len(base) + add
    assert base.get_vocab().items() <= reference.get_vocab().items()
    if add:
        assert_new_ids_are_reachable(out, base, {id for row in ids for id in row})
        for text in texts[::50]:
            before, after = (t.decode(t(text)["input_ids"]) for t in (base, reference))
            assert after == before or base.unk_token in before


@pytest.mark.parametrize("name", TOKENIZERS)
def test_odd_texts_on_the_tokenizer_as_it_comes(tmp_path, name):
    assert_same_on_odd_texts(
        tokenizer(name), stage(tokenizer(name), str(tmp_path / "staged"), name)
    )


def assert_new_ids_are_reachable(out, base, used):
    """A BPE entry can be just a step to a longer one; the model still gives it for its own text."""
    model = out.tokenizer.backend_tokenizer.model
    for entry in json.loads((out.path / "tokenizer/new_tokens.json").read_bytes()):
        assert entry["id"] in used or [t.id for t in model.tokenize(entry["token"])] == [
            entry["id"]
        ]
        assert max(entry["pieces"]) < len(base) <= entry["id"]


@pytest.mark.parametrize("name", [XLMR, T5])
def test_digits_and_marks_among_letters(tmp_path, name):
    marks = string.punctuation + string.digits + "„“”«»–—…"
    texts = [f"{a}{b} Haus{a}{b} {a}ß{b}a" for a in marks for b in marks]
    staged = stage(tokenizer(name), str(tmp_path / "staged"), name)
    assert staged.structure.keeps_chunks_whole
    assert ids_of(texts, staged) == tokenizer(name)(texts, add_special_tokens=False)["input_ids"]


@pytest.mark.parametrize("name", TOKENIZERS[:3])
def test_text_with_no_spaces(tmp_path, name):
    staged = stage(tokenizer(name), str(tmp_path / "staged"), name)
    assert staged.structure.cuts_at_ideographs
    pieces = st.one_of(odd_texts, st.text("東京\u4e00\u9fff\u4dff\ua000のタ。", min_size=20))
    texts = st.lists(pieces, max_size=4).map("".join)
    assert_same_on_odd_texts(tokenizer(name), staged, kind=texts)


@pytest.mark.parametrize("name", TOKENIZERS[:3])
def test_kana_and_thai_with_their_marks(tmp_path, name):
    letters = "".join(map(chr, [*range(0x3040, 0x3100), *range(0xE00, 0xE60)])) + "aÄ. "
    staged = stage(tokenizer(name), str(tmp_path / "staged"), name)
    assert_same_on_odd_texts(tokenizer(name), staged, kind=st.text(letters, max_size=40))


@given(
    st.lists(st.text("ab#ü", min_size=1, max_size=3), max_size=30),
    st.lists(st.text("ab#üx", min_size=1, max_size=8), min_size=1, max_size=30),
    st.sampled_from(["##", "#", ""]),
)
def test_word_pieces_in_bulk_are_those_of_the_model(pieces, units, prefix):
    tokens = ["[UNK]", *pieces[::2], *(prefix + piece for piece in pieces[::-3])]
    settings = {"continuing_subword_prefix": prefix, "max_input_chars_per_word": 6}
    settings |= {"vocab": {token: id for id, token in enumerate(tokens)}, "unk_token": "[UNK]"}
    model = tokenizers.models.WordPiece(**settings)
    found = WordPieces(settings).ids(pa.array(units, pa.large_string()))
    assert found.to_pylist() == [[token.id for token in model.tokenize(unit)] for unit in units]


@pytest.mark.parametrize("name", TOKENIZERS[:3])
def test_odd_texts_with_word_pieces_in_bulk(tmp_path, monkeypatch, name):
    monkeypatch.setattr(word_piece, "_BYTES_FOR_EACH_PIECE", 0)
    staged = stage(tokenizer(name), str(tmp_path / "staged"), name)
    assert_same_on_odd_texts(tokenizer(name), staged, examples=6)


def variant(name, added=(), **parts):
    backend = tokenizers.Tokenizer.from_str(tokenizer(name).backend_tokenizer.to_str())
    for part, value in parts.items():
        setattr(backend, part, value)
    backend.add_tokens(list(added))
    return PreTrainedTokenizerFast(tokenizer_object=backend)


def like_llama_3():
    split = pre_tokenizers.Split(tokenizers.Regex(min(structure._BYTE_LEVEL_PATTERNS)), "isolated")
    splitter = pre_tokenizers.Sequence([split, pre_tokenizers.ByteLevel(False, use_regex=False)])
    return variant(GPT2, normalizer=normalizers.NFC(), pre_tokenizer=splitter)


def like_llama_2(added=(), **parts):
    """Trained on whole texts, so that a few of its merges reach over a space."""
    backend = tokenizers.Tokenizer(
        tokenizers.models.BPE(unk_token="<unk>", fuse_unk=True, byte_fallback=True)
    )
    for part, value in parts.items():
        setattr(backend, part, value)
    texts = [row["text"] for row in read_jsonl(SAMPLE)] + ["rang. stranger   19 Größe"] * 30
    bytes_too = ["<unk>", *(f"<0x{byte:02X}>" for byte in range(0xE0))]
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=500, special_tokens=bytes_too, show_progress=False
    )
    backend.train_from_iterator(texts, trainer)
    spec = json.loads(backend.to_str()) | {"added_tokens": []}
    backend = tokenizers.Tokenizer.from_str(json.dumps(spec))
    backend.add_tokens([tokenizers.AddedToken(token, normalized=False) for token in added])
    return PreTrainedTokenizerFast(tokenizer_object=backend)


TO_MARKS = normalizers.Replace(" ", "▁")
OTHERS = {
    "Llama 2's Metaspace": (
        True,
        lambda: like_llama_2(
            ["19"], pre_tokenizer=pre_tokenizers.Metaspace("▁", "first", split=False)
        ),
    ),
    "Llama 2's normalizer": (
        True,
        lambda: like_llama_2(
            ["19"], normalizer=normalizers.Sequence([normalizers.Prepend("▁"), TO_MARKS])
        ),
    ),
    "Gemma's": (
        True,
        lambda: like_llama_2(
            ["\n", "\t\t", "▁▁", "rang"],
            normalizer=TO_MARKS,
            pre_tokenizer=pre_tokenizers.Split(" ", "merged_with_previous"),
        ),
    ),
    "tokens that strip": (
        True,
        lambda: variant(
            GPT2, [tokenizers.AddedToken("19", lstrip=True, rstrip=True), "rang Größe"]
        ),
    ),
    "added words after NFC": (
        True,
        lambda: variant(GPT2, ["K", "  ", " \n", "e"], normalizer=normalizers.NFC()),
    ),
    "added words": (True, lambda: variant(GERMAN_BERT, ["rang", "a-b"])),
    "an added phrase": (False, lambda: variant(GERMAN_BERT, ["Impfung Impfung"])),
    "Chinese in words": (
        True,
        lambda: variant(
            GERMAN_BERT, normalizer=normalizers.BertNormalizer(handle_chinese_chars=False)
        ),
    ),
    "a prefix space": (True, lambda: variant(GPT2, pre_tokenizer=pre_tokenizers.ByteLevel(True))),
    "Llama 3's pattern": (True, like_llama_3),
    "no splitting": (
        False,
        lambda: variant(T5, pre_tokenizer=pre_tokenizers.Metaspace(split=False)),
    ),
    "only Metaspace": (
        True,
        lambda: variant(T5, normalizer=None, pre_tokenizer=pre_tokenizers.Metaspace()),
    ),
    "written in Python": (False, ByT5Tokenizer),
}


@pytest.mark.full
@pytest.mark.parametrize("kind", OTHERS)
def test_tokenizers_of_other_shapes(tmp_path, kind):
    cuts_at_spaces, make = OTHERS[kind]
    make().save_pretrained(tmp_path / "saved")
    staged = stage_tokenizer(str(tmp_path / "saved"), str(tmp_path / "staged"))
    assert staged.structure.cuts_at_spaces == cuts_at_spaces
    assert_same_on_odd_texts(tokenizer(tmp_path / "saved"), staged)
    posts = [row["text"] for row in read_jsonl(SAMPLE)] + ["\u212a e\u0301 " + "Größe." * 20]
    assert (
        ids_of(posts, staged)
        == tokenizer(tmp_path / "saved")(posts, add_special_tokens=False)["input_ids"]
    )


@pytest.mark.parametrize("name", [GPT2, MODERN_BERT, SMOL_LM])
def test_sentences_with_no_spaces_in_byte_level_bpe(tmp_path, name):
    """Enough of them that they are cut into atoms, with every character that takes the short way."""
    ranges = [(0x21, 0x17F), (0x391, 0x45F), (0x60C, 0x6D3), (0xE01, 0xE4E), (0x2013, 0x2026)]
    ranges += [(0x3001, 0x30FF), (0x4E00, 0x9FFF), (0xAC00, 0xD7A3), (0xFF01, 0xFF5E)]
    rng, every = (
        random.Random(0),
        [chr(c) for first, last in ranges for c in range(first, last + 1)],
    )
    scripts = [
        "的一是不了人我在有他这中大来上国个到说们",
        "のにはをたがでてとしれさあるいうもなこーん",
        "กานรเอมงยวี่้ัิุู",
    ]
    texts = [
        "".join(rng.choices(script, k=80)) + "\x04。" * (n % 9 == 0)
        for script in scripts
        for n in range(900)
    ]
    staged, reference = stage(tokenizer(name), str(tmp_path / "staged"), name), tokenizer(name)
    pieces = ["'", "s", "re", "ll", "S", ".", " ", "\n", "1"]
    mixed = ["".join(rng.choices(pieces, k=7)) for _ in range(5000)]
    for some in (texts, mixed, [f"a{character}a.{character}.1{character}1" for character in every]):
        assert ids_of(some, staged) == reference(some, add_special_tokens=False)["input_ids"]
    assert staged.structure.cuts_at_spaces
    encoder, decoder = encoder_for(staged), tokenizers.decoders.ByteLevel()
    units = encoder.units(pa.array(texts, pa.large_string())).flatten()
    for some in (units, encoder.pieces(encoder.unit_ids(units[:500])).flatten()):
        expected = [decoder.decode([unit.removeprefix("Ġ")]) for unit in some.to_pylist()]
        assert encoder.readable(pl.Series(some)).to_list() == expected


@pytest.mark.parametrize("name", [GERMAN_BERT, ROBERTA, XLMR, T5])
def test_a_literal_special_token_is_ordinary_text(tmp_path, name):
    reference = tokenizer(name)
    staged = stage(reference, str(tmp_path / "staged"), name)
    special = set(reference.all_special_ids) - {reference.unk_token_id}
    texts = [f"a {token} b{token}" for token in reference.all_special_tokens] + [
        "x" * 70 + reference.pad_token
    ]
    assert all(special.isdisjoint(ids) for ids in ids_of(texts, staged))


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("padding", [False, "max_length"])
@pytest.mark.parametrize("special", [True, False])
def test_truncation_and_padding(tmp_path, side, padding, special):
    reference = tokenizer.__wrapped__(GERMAN_BERT)
    reference.padding_side = reference.truncation_side = side
    staged = stage(reference, str(tmp_path / "staged"), GERMAN_BERT)
    frame = Frame.of(staged, TokenizeOptions(max_length=6, padding=padding, special_tokens=special))
    texts = [" ".join("abcdefghi"[:n]) for n in range(9)]
    expected = reference(
        texts, max_length=6, truncation=True, padding=padding, add_special_tokens=special
    )
    ids = id_lists(ids_of(texts, staged))
    assert frame(ids).to_pylist() == expected["input_ids"]
    assert frame.mask(ids).to_pylist() == expected["attention_mask"]


def test_the_cache_asks_once_and_stays_bounded(monkeypatch):
    asked = []

    def spell(words):
        asked.extend(words.to_pylist())
        return id_lists([list(word.encode()) for word in words.to_pylist()])

    def look_up(*words):
        return known(pa.array(words, pa.large_string())).to_pylist()

    known = cache.IdCache(spell)
    assert look_up("a", "bc") == [[97], [98, 99]]
    monkeypatch.setattr(cache, "MAX_BYTES", 1)
    assert look_up("bc", "", "d") == [[98, 99], [], [100]]
    assert look_up("a") == [[97]]
    assert asked == ["a", "bc", "", "d", "a"]


def test_a_huge_run_without_a_space_is_cut_where_bert_cuts_anyway(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "MAX_CHUNK_BYTES", 40)
    texts = ["a " + "Größe,(Wort)" * 30 + " b", "東京" * 40]
    column, reference = pa.array(texts, pa.large_string()), tokenizer(GERMAN_BERT)
    for at_spaces in (True, False):
        cut = Chunks.cut(column, at_spaces)
        pieces = cut.distinct.take(cut.indices).to_pylist()
        assert "".join(pieces) == "".join(texts) and max(len(p.encode()) for p in pieces) < 45
    staged = stage(reference, str(tmp_path / "staged"), GERMAN_BERT)
    assert ids_of(texts, staged) == reference(texts, add_special_tokens=False)["input_ids"]
