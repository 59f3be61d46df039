"""What is timed. In a command, {in} is the case's input and {out} a folder of that run's own."""

from typing import NamedTuple

from corpusmill.pipelines.runners.pool import WORKER_ENVIRONMENT

from . import corpora

BERT, GPT2, XLMR = (
    "google-bert/bert-base-german-cased",
    "openai-community/gpt2",
    "FacebookAI/xlm-roberta-base",
)
_API = (
    "{python} -c \"from corpusmill.pipelines import run; run(dict(input=dict(paths='{in}'), "
    f"output=dict(path='{{out}}'), tokenizer='{BERT}', vocabulary=dict(add=900), "
    'tokenize=dict(max_length=128), workers=2))"'
)
_AS_A_WORKER = " ".join(["env", *map("=".join, WORKER_ENVIRONMENT.items()), "{python}"])


class Case(NamedTuple):
    corpus: str
    rows: int
    runs: dict[str, str]
    """Each is compared with the first."""


FORMATS = ("csv", "parquet", "arrow", "json", "jsonl.gz", "txt", "xlsx")
MAKERS: dict[str, corpora.Maker] = {ending: corpora.in_format(ending) for ending in FORMATS} | {
    name: getattr(corpora, name)
    for name in (
        "posts",
        "one_file",
        "tiny_files",
        "mojibake",
        "no_spaces",
        "documents",
        "crawl",
        "pairs",
        "entities",
        "vectors",
        "finished_output",
    )
}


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
_CRAWL = f"{_RUN} configs/web-crawl.yaml"


def _beside_datasets(corpus: str, rows: int, tokenizer: str = BERT) -> Case:
    theirs = peer("datasets", f"--tokenizer {tokenizer}")
    return Case(corpus, rows, {"corpusmill": ours(tokenizer=tokenizer), "datasets": theirs})


def _with_tokenizer(name: str) -> Case:
    runs = {"corpusmill": ours(tokenizer=name), "not extended": ours(tokenizer=name, add=0)}
    return Case("posts", 2_000_000, runs | {"datasets": peer("datasets", f"--tokenizer {name}")})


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
            "Python API": _API,
            "one worker": ours("input.keep_columns=id", workers=1),
            "not extended": ours(add=0),
            "TFRecord": ours("input.keep_columns=id", "output.formats=tfrecord"),
            "packed": ours("tokenize.pack=true"),
        },
    ),
    "language-and-personal": Case(
        "posts",
        2_000_000,
        {
            "corpusmill": ours(),
            # Nearly all rows stay, so that the filter's cost is not offset by less work after it.
            "languages": ours("filter.languages=[de,en,ar,hi,fa]"),
            "German only": ours("filter.languages=de"),
            "personal": ours("clean.personal=mask"),
        },
    ),
    "20-million": Case("posts", 20_000_000, {"corpusmill": ours("input.keep_columns=id")}),
    "gpt2": _with_tokenizer(GPT2),
    "xlm-r": _with_tokenizer(XLMR),
    "small": Case(
        "posts",
        1000,
        {
            "corpusmill": ours(),
            "datasets": peer("datasets"),
            "Python API": _API,
            "preview": f"{{corpusmill}} preview --input {{in}} --tokenizer {BERT}",
            "--help": "{corpusmill} --help",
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
        8000,
        {
            "corpusmill": _CRAWL,
            "datatrove, trafilatura": documents_peer("crawl"),
            "datatrove, Resiliparse": documents_peer("crawl", "--extractor resiliparse"),
            "corpusmill, exact": f"{_CRAWL} --set input.extractor=exact",
        },
    ),
    "no-spaces": _beside_datasets("no_spaces", 200_000),
    "no-spaces-gpt2": _beside_datasets("no_spaces", 200_000, GPT2),
    "no-spaces-xlm-r": _beside_datasets("no_spaces", 200_000, XLMR),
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
    "align": Case("vectors", 50_000, {"exact": _alignment(), "lsh": _alignment("search=lsh")}),
    "align-200k": Case("vectors", 200_000, {"exact": _alignment()}),
}
