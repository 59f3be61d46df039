"""Saves the tokenizers that the cluster tests use, since those run with no network."""

import os
import sys

from tests.support import GERMAN_BERT, GPT2, T5, XLMR, tokenizer

for name in (GERMAN_BERT, GPT2, T5, XLMR):
    tokenizer(name).save_pretrained(f"{sys.argv[1]}.partial/{name}")
os.rename(f"{sys.argv[1]}.partial", sys.argv[1])
