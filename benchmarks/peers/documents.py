"""The jobs on documents in datatrove: documents.py JOB IN_DIR OUT_DIR [--language L] [--extractor E]"""

import argparse
import glob
import json
import os
from typing import Any

from datatrove.data import Document
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline import filters
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.extractors import Trafilatura
from datatrove.pipeline.extractors.base import BaseExtractor
from datatrove.pipeline.readers import JsonlReader, WarcReader
from datatrove.pipeline.tokens import DocumentTokenizer, DocumentTokenizerMerger
from datatrove.pipeline.writers import JsonlWriter

WORKERS = 2
# FineWeb 2's settings for German, which corpusmill has too.
_GERMAN_REPETITION = {
    **dict.fromkeys(("dup_para_frac", "dup_para_char_frac", "dup_line_char_frac"), 0),
    "dup_line_frac": 0.263,
    "top_n_grams": tuple(enumerate((0.169, 0.153, 0.137), start=2)),
    "dup_n_grams": tuple(enumerate((0.141, 0.134, 0.126, 0.117, 0.108, 0.098), start=5)),
}
_GERMAN_STOP_WORDS = "der und die in von im den des mit das er dem als wurde für"


def quality_filters(language: str) -> list[Any]:
    if language == "en":
        kinds = (
            filters.GopherRepetitionFilter,
            filters.GopherQualityFilter,
            filters.FineWebQualityFilter,
        )
        return [kind() for kind in kinds]
    return [
        filters.GopherRepetitionFilter(**_GERMAN_REPETITION, language="deu"),
        filters.GopherQualityFilter(
            min_avg_word_length=0,
            max_avg_word_length=15,
            max_non_alpha_words_ratio=0.774,
            stop_words=_GERMAN_STOP_WORDS.split(),
            language="deu",
        ),
        filters.FineWebQualityFilter(
            line_punct_thr=0,
            short_line_thr=1,
            char_duplicates_ratio=0.1,
            new_line_ratio=0.152,
            language="deu",
        ),
    ]


class Resiliparse(BaseExtractor):
    name = "Resiliparse"

    def __init__(self) -> None:
        super().__init__(timeout=10)

    def extract(self, text: str) -> str:
        from resiliparse.extract.html2text import extract_plain_text

        left_out = dict.fromkeys(("list_bullets", "alt_texts", "comments", "post_meta"), False)
        return extract_plain_text(text, main_content=True, **left_out)


def _run(jobs: list[tuple[list[Any], int]], out: str) -> None:
    for number, (job, tasks) in enumerate(jobs):
        LocalPipelineExecutor(job, tasks, WORKERS, logging_dir=f"{out}/log-{number}").run()


def quality(args: argparse.Namespace) -> None:
    """It is told the language, and neither repairs, deduplicates nor counts words."""
    writer = JsonlWriter(f"{args.out}/kept", compression=None)
    _run([([JsonlReader(args.source), *quality_filters(args.language), writer], WORKERS)], args.out)


def crawl(args: argparse.Namespace) -> None:
    """FineWeb's steps without its filters for addresses and languages."""
    out, tasks = args.out, WORKERS
    extractor = Resiliparse() if args.extractor == "resiliparse" else Trafilatura(timeout=10)
    filtered = [*quality_filters(args.language), JsonlWriter(f"{out}/text", compression=None)]
    signatures = minhash.MinhashDedupSignature(f"{out}/signatures")
    pairs = minhash.MinhashDedupBuckets(f"{out}/signatures", f"{out}/pairs")
    tokens = DocumentTokenizer(
        f"{out}/tokens", "openai-community/gpt2", eos_token="<|endoftext|>", shuffle_documents=False
    )
    jobs = [
        ([WarcReader(args.source), extractor, *filtered], tasks),
        ([JsonlReader(f"{out}/text"), signatures], tasks),
        ([pairs], minhash.MinhashConfig().num_buckets),
        ([minhash.MinhashDedupCluster(f"{out}/pairs", f"{out}/copies")], 1),
        ([JsonlReader(f"{out}/text"), minhash.MinhashDedupFilter(f"{out}/copies"), tokens], tasks),
        ([DocumentTokenizerMerger(f"{out}/tokens", f"{out}/shuffled", "train")], 1),
    ]
    _run(jobs, out)


def verdicts(args: argparse.Namespace) -> None:
    """Prints for each text whether it is kept."""
    rules = quality_filters(args.language)
    for path in sorted(glob.glob(f"{args.source}/*.jsonl")):
        with open(path, encoding="utf-8") as lines:
            documents = (Document(json.loads(line)["text"], "") for line in lines)
            print(*(int(all(rule.filter(one) is True for rule in rules)) for one in documents))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("job", "source", "out"):
        parser.add_argument(name)
    parser.add_argument("--language", default="en", choices=["en", "de"])
    parser.add_argument(
        "--extractor", default="trafilatura", choices=["trafilatura", "resiliparse"]
    )
    arguments = parser.parse_args()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    {job.__name__: job for job in (quality, crawl, verdicts)}[arguments.job](arguments)
