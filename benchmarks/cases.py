"""What is timed. In a command, {in} is the case's input and {out} a folder of that run's own."""

from typing import NamedTuple

from corpusmill.pipelines.runners.pool import WORKER_ENVIRONMENT

from . import corpora
from .made_up import SCRIPTS

BERT, GPT2, XLMR = (
    "google-bert/bert-base-german-cased",
    "openai-community/gpt2",
    "FacebookAI/xlm-roberta-base",
)
MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"
MODERN_BERT, PYTHIA = "answerdotai/ModernBERT-base", "EleutherAI/pythia-70m"
_AS_A_WORKER = " ".join(["env", *map("=".join, WORKER_ENVIRONMENT.items()), "{python}"])


class Case(NamedTuple):
    corpus: str
    rows: int
    runs: dict[str, str]
    """Each is compared with the first."""


FORMATS = ("csv", "parquet", "arrow", "json", "jsonl.gz", "txt", "xlsx")
_CORPORA = (
    "posts", "one_file", "tiny_files", "mojibake", "labelled", "documents", "crawl", "pairs",
    "entities", "vectors", "finished_output",
)  # fmt: skip
MAKERS: dict[str, corpora.Maker] = {
    **{name: getattr(corpora, name) for name in _CORPORA},
    **{ending: corpora.in_format(ending) for ending in FORMATS},
    **{script: corpora.in_script(script) for script in SCRIPTS},
}
FIXTURES = {name: getattr(corpora, name) for name in ("api_records", "like_llama", "test_set")}
"""Further folders that a command can name, as in {test_set}."""


def ours(
    *settings: str, tokenizer: str = BERT, add: int = 900, workers: int = 2, source: str = "{in}"
) -> str:
    sets = " ".join(
        f"--set {s}" for s in (f"vocabulary.add={add}", "tokenize.max_length=128", *settings)
    )
    return f"{{corpusmill}} run --input {source} --output {{out}} --tokenizer {tokenizer} --workers {workers} {sets}"


def peer(name: str, options: str = "") -> str:
    return f"{{peers}} benchmarks/peers/main_job.py {name} {{in}} {{out}} {options}"


def other_peer(job: str, source: str = "{in}") -> str:
    return f"{{peers}} benchmarks/peers/other_jobs.py {job} {source} {{out}}"


def documents_peer(job: str, options: str = "") -> str:
    return f"{{peers}} benchmarks/peers/documents.py {job} {{in}} {{out}} {options}"


_RUN = "{corpusmill} run --input {in} --output {out} --workers 2"
_CRAWL = f"{_RUN} configs/web-crawl.yaml --set dedup.lines=false --set output.formats=megatron"
"""datatrove's job removes no lines either, and also ends in token files alone."""


def _beside_datasets(corpus: str, rows: int, tokenizer: str = BERT) -> Case:
    theirs = peer("datasets", f"--tokenizer {tokenizer}")
    return Case(corpus, rows, {"corpusmill": ours(tokenizer=tokenizer), "datasets": theirs})


def _from_python(way: str) -> str:
    return f"{{python}} -m benchmarks.interfaces {way} {{in}} {{out}}"


def _interfaces(rows: int) -> Case:
    runs = {
        "command line": ours("input.keep_columns=id"),
        "run": _from_python("files"),
        "run, a frame": _from_python("frame"),
        "FromRows, dicts": _from_python("from_dicts"),
        "FromRows, tables": _from_python("from_tables"),
        "datasets": peer("datasets"),
    }
    return Case("posts", rows, runs)


def _serving(rows: int, how: str) -> Case:
    runs = {
        "Preprocessor": _from_python(f"serving-{how}"),
        "plain rules": _from_python(f"plain-{how}"),
    }
    return Case("posts", rows, runs)


def _features(rows: int) -> Case:
    """Each beside the main job without it."""
    settings = {
        "TFRecord": ["output.formats=tfrecord"],
        "JSON Lines and CSV": ["output.formats=[jsonl,csv]"],
        "Megatron": ["output.formats=megatron"],
        "packed": ["tokenize.pack=true"],
        "padded": ["tokenize.padding=max_length"],
        "windows": ["tokenize.overflow=windows"],
        "shuffled": ["shuffle=true"],
        "stratified classes": [
            "task=classification",
            "split.train=0.9",
            "split.test=0.1",
            "stratify_by=label",
        ],
        # Nearly all rows stay, so that the filter's cost is not offset by less work after it.
        "languages": ["filter.languages=[de,en,ar,hi,fa]"],
        "spam filters": ["filter.retweets=true", "filter.max_tag_share=0.5", "filter.min_words=3"],
        "personal data": ["clean.personal=mask"],
        "a step of one's own": ["steps=benchmarks.interfaces:lower_case"],
        "near-duplicates": ["dedup.near=true"],
        "against a test set": ["dedup.against={test_set}"],
        "overlap with a test set": ["dedup.overlap={test_set}"],
    }
    runs = {name: ours(*own) for name, own in settings.items()}
    return Case("labelled", rows, {"main job": ours(), **runs, "no tokenizer": _RUN})


def _alignment(*settings: str) -> str:
    files = "--source {in}/source.vec --target {in}/target.vec --dictionary {in}/train.txt --test {in}/test.txt"
    return f"{{corpusmill}} align {files} --output {{out}} --workers 2 " + " ".join(
        f"--set {s}" for s in settings
    )


CASES = {
    "main": Case(
        "posts",
        2_000_000,
        {
            "corpusmill": ours("input.keep_columns=id"),
            **{name: peer(name) for name in ("datasets", "datatrove", "script")},
        },
    ),
    "20-million": Case("posts", 20_000_000, {"corpusmill": ours("input.keep_columns=id")}),
    "tokenizers": Case(
        "posts",
        2_000_000,
        {
            "German BERT": ours(),
            "German BERT with masks": ours("clean.mentions=mask", "clean.links=mask"),
            "GPT-2": ours(tokenizer=GPT2),
            "ModernBERT": ours(tokenizer=MODERN_BERT),
            "Pythia": ours(tokenizer=PYTHIA),
            "like Llama": ours(tokenizer="{like_llama}"),
            "XLM-R": ours(tokenizer=XLMR),
        },
    ),
    "features": _features(500_000),
    "features-small": _features(1000),
    "interfaces": _interfaces(200_000),
    "interfaces-small": _interfaces(1000),
    "serving-one": _serving(1000, "each"),
    "serving-many": _serving(100_000, "all"),
    "start": Case(
        "posts",
        1000,
        {
            "preview": f"{{corpusmill}} preview --input {{in}} --tokenizer {BERT}",
            "--help": "{corpusmill} --help",
        },
    ),
    "api-records": Case(
        "posts",
        1_000_000,
        {
            "id and text": _from_python("reading"),
            "API records": _from_python("reading").replace("{in}", "{api_records}"),
        },
    ),
    "documents": Case(
        "documents",
        30_000,
        {
            "corpusmill": ours("clean.keep_line_breaks=true"),
            "datasets": peer("datasets", "--keep-line-breaks"),
        },
    ),
    "quality": Case(
        "documents",
        30_000,
        {
            "corpusmill": f"{_RUN} --set preset=documents --set filter.quality=true",
            "datatrove": documents_peer("quality", "--language de"),
            "without the rules": f"{_RUN} --set preset=documents",
        },
    ),
    "crawl": Case(
        "crawl",
        40_000,
        {
            "corpusmill": _CRAWL,
            "datatrove, trafilatura": documents_peer("crawl"),
            "datatrove, Resiliparse": documents_peer("crawl", "--extractor resiliparse"),
            "corpusmill, with dedup.lines": f"{_CRAWL} --set dedup.lines=true",
            "corpusmill, exact": f"{_CRAWL} --set input.extractor=exact",
        },
    ),
    **{
        f"{script.lower()}-{name}": _beside_datasets(script, 200_000, tokenizer)
        for script in SCRIPTS
        for name, tokenizer in {"bert": MULTILINGUAL_BERT, "gpt2": GPT2, "xlm-r": XLMR}.items()
    },
    "mojibake": _beside_datasets("mojibake", 200_000),
    "tiny-files": _beside_datasets("tiny_files", 100_000),
    "one-file": Case("one_file", 400_000, {"corpusmill": ours()}),
    **{ending: Case(ending, 400_000, {"corpusmill": ours()}) for ending in FORMATS},
    "tfrecord": Case(
        "finished_output",
        2_000_000,
        {
            "corpusmill's writer": f"{_AS_A_WORKER} -m benchmarks.write_tfrecord {{in}} {{out}}",
            "Beam's sink": other_peer("beam_tfrecord"),
        },
    ),
    "translation": Case(
        "pairs",
        1_000_000,
        {
            "corpusmill": ours("task=translation", tokenizer="google-t5/t5-small", add=0),
            "datasets": other_peer("translation"),
            "word dictionaries": ours("task=translation", tokenizer="words", add=0),
        },
    ),
    "ner": Case(
        "entities",
        500_000,
        {
            "corpusmill": ours("task=ner", add=0, source="{in}/spans"),
            "datasets": other_peer("ner", "{in}/words"),
        },
    ),
    "near": Case(
        "posts",
        1_000_000,
        {"corpusmill": ours("dedup.near=true", add=0), "datatrove": other_peer("minhash")},
    ),
    "align": Case("vectors", 200_000, {"lsh": _alignment("search=lsh"), "exact": _alignment()}),
}
