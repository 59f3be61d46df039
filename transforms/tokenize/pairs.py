"""Tokenizes translation pairs: `input_ids` from the source, `labels` from the target."""

from dataclasses import replace

import pyarrow as pa

from ..engine.arrays import TEXT, series
from ..engine.batch import Batch
from .encoder import encoder_for
from .figures import TokenFigures
from .frame import Frame
from .options import TokenizeOptions
from .rows import note_truncation, text_ids, with_inputs
from .staged import StagedTokenizer


def tokenize_pairs(
    batch: Batch,
    final: tuple[StagedTokenizer, StagedTokenizer],
    options: TokenizeOptions,
    base_target: StagedTokenizer,
) -> Batch:
    """`final` has each side's vocabulary, and `base_target` the special tokens of target mode."""
    source, target = final
    inputs = batch
    if options.prefix:
        prefixed = (options.prefix + series(batch["source"])).to_arrow()
        inputs = replace(
            batch, rows=batch.rows.select(["source"]).set_column(0, "source", prefixed)
        )
        alone = encoder_for(source).whole_ids(pa.array([options.prefix.rstrip()], TEXT))
        batch.findings.add(TokenFigures(prefix_tokens=len(alone[0]) * len(batch)), "source")
    labels = text_ids(batch, "target", target if target.engine else base_target)
    frame = Frame.of(base_target, options.for_target()).for_labels()
    batch = with_inputs(batch, text_ids(inputs, "source", source), Frame.of(source, options))
    note_truncation(batch, "target", labels, frame)
    return batch.with_columns({"labels": frame(labels)})
