"""Train a small transformer on pairs made with `tokenizer: words`. Needs the torch extra.

python examples/translate.py out/translation-scratch --minutes 5
"""

import argparse
import random
import time
from collections.abc import Iterator

import datasets
import sacrebleu
import torch
from torch import Tensor, nn
from transformers import AutoTokenizer

PAD, UNK, BOS, EOS = range(4)
WIDTH, MAX_LENGTH, BATCH_SIZE = 128, 64, 64


class Translator(nn.Module):
    def __init__(self, source_words: int, target_words: int) -> None:
        super().__init__()
        sizes = (source_words, target_words, MAX_LENGTH)
        self.source, self.target, self.places = tables = [nn.Embedding(n, WIDTH) for n in sizes]
        for table in tables:
            nn.init.normal_(table.weight, std=WIDTH**-0.5)
        self.layers = nn.Transformer(
            WIDTH, 4, 2, 2, 3 * WIDTH, 0, batch_first=True, norm_first=True
        )

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """A state for each target token, from which `scores` tells the next one."""
        return self.layers(
            (self.source(source) + self.places.weight[: source.shape[1]]) * WIDTH**0.5,
            (self.target(target) + self.places.weight[: target.shape[1]]) * WIDTH**0.5,
            tgt_mask=nn.Transformer.generate_square_subsequent_mask(target.shape[1]),
            src_key_padding_mask=source == PAD,
            memory_key_padding_mask=source == PAD,
        )

    def scores(self, states: Tensor) -> Tensor:
        return states @ self.target.weight.T


def padded(rows: list[list[int]]) -> Tensor:
    return nn.utils.rnn.pad_sequence([torch.tensor(row[:MAX_LENGTH]) for row in rows], True, PAD)


def batches(rows: datasets.Dataset) -> Iterator[tuple[Tensor, Tensor]]:
    """Rows of like length go together, which saves padding."""
    pairs = list(zip(rows["input_ids"], rows["labels"], strict=True))
    while True:
        pairs.sort(key=lambda pair: len(pair[0]) + random.random())
        starts = range(0, len(pairs), BATCH_SIZE)
        for start in random.sample(starts, len(starts)):
            sources, targets = zip(*pairs[start : start + BATCH_SIZE], strict=True)
            yield padded(list(sources)), padded(list(targets))


def train(model: Translator, rows: datasets.Dataset, seconds: float) -> None:
    optimizer, start = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98)), time.monotonic()
    for source, target in batches(rows):
        done = (time.monotonic() - start) / seconds
        if done >= 1:
            return
        optimizer.param_groups[0]["lr"] = 3e-3 * min(10 * done, 1 - done)
        wanted = target[:, 1:]
        scores = model.scores(model(source, target[:, :-1])[wanted != PAD])
        optimizer.zero_grad()
        nn.functional.cross_entropy(scores, wanted[wanted != PAD], label_smoothing=0.1).backward()
        optimizer.step()


@torch.no_grad()
def translate(model: Translator, source: Tensor) -> Tensor:
    """Greedy: from BOS, the likeliest next token, until every row has its EOS."""
    target = torch.full((len(source), 1), BOS)
    while target.shape[1] < MAX_LENGTH and not (ended := (target == EOS).any(1)).all():
        following = model.scores(model(source, target)[:, -1]).argmax(1)
        target = torch.cat([target, following.masked_fill(ended, PAD)[:, None]], 1)
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="an output with a validation split")
    parser.add_argument("--minutes", type=float, default=5)
    args = parser.parse_args()

    random.seed(0)
    torch.manual_seed(0)
    data = datasets.load_dataset(args.folder)
    source, target = (
        AutoTokenizer.from_pretrained(f"{args.folder}/tokenizer/{side}")
        for side in ("source", "target")
    )
    model = Translator(len(source), len(target))
    train(model, data["train"], 60 * args.minutes)

    held_out, translations = data["validation"], []
    for batch in held_out.iter(BATCH_SIZE):
        ids = translate(model.eval(), padded(batch["input_ids"]))
        translations += target.batch_decode(ids, skip_special_tokens=True)
    for sentence, translation in list(zip(held_out["source"], translations, strict=True))[:5]:
        print(f"{sentence!r}\n  {translation!r}")
    print(sacrebleu.corpus_bleu(translations, [list(held_out["target"])]))


if __name__ == "__main__":
    main()
