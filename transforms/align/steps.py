"""What a worker does with one block of vectors, at each stage of an alignment."""

import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from ..engine import storage, tables
from ..engine.arrays import groups_by_size, lists_of, offsets_of, whole
from ..engine.checkpoint import Checkpoint
from ..engine.findings import Findings
from ..engine.receipts import staged_file
from .figures import SearchFigures
from .indexing import Index, VectorBlock
from .mapping import Mapping, Sums, fit, prepared, unit_length
from .neighbours import Best, Clusters, Tile, tiles
from .options import AlignOptions, LshOptions
from .vectors import as_table, matrix_of

LEXICON = "lexicon.parquet"
CSLS_NEIGHBOURS = 10
GROUP_BYTES = 96 << 20
_QUERIES_FOR_RECALL = 100


@dataclass(frozen=True)
class Context:
    index: Index
    options: AlignOptions
    checkpoint: Checkpoint

    def path(self, block: VectorBlock, name: str) -> str:
        return self.checkpoint.path(f"aligned/{block.index}.{name}")

    def mapped(self, *blocks: VectorBlock) -> np.ndarray:
        return np.concatenate([matrix_of(tables.load(self.path(b, "arrow"))) for b in blocks])

    def groups(self, side: int) -> list[list[VectorBlock]]:
        """Neighbouring blocks that are searched as one. Larger clusters take fewer calls, and miss less."""
        blocks, vector_bytes = self.index.side(side), 4 * len(self.index.means[1])
        numbers = groups_by_size(((b.end - b.start) * vector_bytes for b in blocks), GROUP_BYTES)
        numbered = groupby(zip(numbers, blocks, strict=True), key=lambda pair: pair[0])
        return [[block for _, block in group] for _, group in numbered]

    def tiles_of(
        self, queries: np.ndarray, group: list[VectorBlock], lsh: LshOptions | None
    ) -> Iterator[Tile]:
        """Their candidates count from the group's start."""
        clusters = None
        if lsh:
            saved = np.load(io.BytesIO(storage.read(self.path(group[0], "npz"))))
            clusters = Clusters(saved["centres"], saved["numbers"], lsh.tables)
        return tiles(queries, self.mapped(*group), clusters)

    @property
    def lsh(self) -> LshOptions | None:
        return self.options.lsh if self.options.search == "lsh" else None


def sum_pairs(block: VectorBlock, context: Context) -> Sums:
    """Over the dictionary's pairs whose source word is in this block."""
    index, options = context.index, context.options
    pairs = _within(index.pairs["dictionary"], block)
    sides = []
    for side, blocks in enumerate(([block], index.side(1))):
        vectors = np.empty((len(pairs), len(index.means[side])), np.float32)
        for other in blocks:
            here = (other.start <= pairs[:, side]) & (pairs[:, side] < other.end)
            if here.any():
                vectors[here] = matrix_of(other.load())[pairs[here, side] - other.start]
        sides.append(prepared(vectors, index.means[side], options))
    return Sums.of(*sides)


def _within(pairs: np.ndarray, block: VectorBlock) -> np.ndarray:
    return pairs[(block.start <= pairs[:, 0]) & (pairs[:, 0] < block.end)]


def learn(sums: Sums, context: Context) -> Mapping:
    mapping, saved = fit(sums, context.options), io.BytesIO()
    arrays = {"source": mapping.source, "target": mapping.target}
    if context.options.method == "whitened":
        arrays |= dict(zip(("source_mean", "target_mean"), context.index.means, strict=True))
    np.savez(saved, allow_pickle=False, **arrays)
    storage.write(context.checkpoint.output_path("mapping.npz"), saved.getvalue())
    if mapping.losses:
        lines = (f"{step},{loss!r}\n" for step, loss in enumerate(mapping.losses))
        storage.write(
            context.checkpoint.output_path("loss.csv"), f"step,loss\n{''.join(lines)}".encode()
        )
    return mapping._replace(losses=[])


def map_block(block: VectorBlock, mapping: Mapping, context: Context) -> VectorBlock:
    table = block.load()
    vectors = prepared(matrix_of(table), context.index.means[block.side], context.options)
    mapped = (vectors @ (mapping.source, mapping.target)[block.side]).astype(np.float32)
    tables.save(context.path(block, "arrow"), as_table(table["word"], unit_length(mapped)))
    lines = pl.DataFrame(mapped, orient="row").insert_column(0, pl.Series("word", table["word"]))
    text = lines.write_csv(separator=" ", include_header=False, quote_style="never")
    storage.write(context.path(block, "vec"), text.encode())
    return block


def cluster_group(block: VectorBlock, context: Context, _: object) -> VectorBlock:
    """For `search: lsh`. The call for a group's first block does it for the group."""
    for group in context.groups(block.side):
        if context.lsh and group[0] == block:
            clusters, saved = Clusters.of(context.mapped(*group), context.lsh), io.BytesIO()
            np.savez(saved, allow_pickle=False, centres=clusters.centres, numbers=clusters.numbers)
            storage.write(context.path(block, "npz"), saved.getvalue())
    return block


def measure_crowding(block: VectorBlock, context: Context, _: object) -> VectorBlock:
    """For CSLS: each target word's mean cosine with its nearest source words."""
    if block.side == 1 and context.options.measure == "csls":
        queries = context.mapped(block)
        best = Best(len(queries), CSLS_NEIGHBOURS)
        for group in context.groups(0):
            for rows, ids, cosines in context.tiles_of(queries, group, context.lsh):
                best.offer(rows, ids + group[0].start, cosines)
        tables.save(
            context.path(block, "crowding"), pa.table({"mean": best.mean().astype(np.float32)})
        )
    return block


def _search(
    queries: np.ndarray, k: int, context: Context, lsh: LshOptions | None
) -> tuple[np.ndarray, np.ndarray]:
    best, nearest = Best(len(queries), k), Best(len(queries), CSLS_NEIGHBOURS)
    uses_csls = context.options.measure == "csls"
    for group in context.groups(1):
        if uses_csls:
            crowding = (tables.load(context.path(block, "crowding"))["mean"] for block in group)
            penalties = np.concatenate([means.to_numpy() for means in crowding]) / 2
        for rows, ids, cosines in context.tiles_of(queries, group, lsh):
            if uses_csls:
                nearest.offer(rows, ids + group[0].start, cosines)
                cosines -= penalties[ids]
            best.offer(rows, ids + group[0].start, cosines)
    ids, scores = best.result()
    return ids, (2 * scores - nearest.mean()[:, None]).astype(np.float32) if uses_csls else scores


def search_block(block: VectorBlock, context: Context, _: object) -> Findings:
    index, top_k, findings = context.index, context.options.top_k, Findings()
    tests = _within(index.pairs.get("test", np.empty((0, 2), int)), block)
    wanted = np.arange(block.start, block.end)
    wanted = wanted if index.wanted is None else np.intersect1d(wanted, index.wanted)
    rows = np.union1d(wanted, tests[:, 0])
    queries = context.mapped(block)[rows - block.start]
    ids, scores = _search(queries, max(top_k, 5), context, context.lsh)

    is_right = ids[np.searchsorted(rows, tests[:, 0])] == tests[:, 1:]
    right = {k: len(np.unique(tests[is_right[:, :k].any(axis=1), 0])) for k in (1, 5)}
    findings.add(SearchFigures(test_words=len(np.unique(tests[:, 0])), right=Counter(right)))
    if context.lsh and len(rows):
        sample = np.unique(np.linspace(0, len(rows) - 1, _QUERIES_FOR_RECALL).astype(int))
        exact, _ = _search(queries[sample], 1, context, None)
        found_best = (exact[:, 0] == ids[sample, 0]).sum()
        findings.add(SearchFigures(checked_queries=len(sample), found_exact_best=found_best))

    listed = np.searchsorted(rows, wanted)
    ids, scores = ids[listed, :top_k], scores[listed, :top_k]
    found, offsets = ids >= 0, offsets_of((ids >= 0).sum(axis=1))
    targets = [whole(tables.load(context.path(other, "arrow"))["word"]) for other in index.side(1)]
    lexicon = {
        "word": block.load()["word"].take(wanted - block.start),
        "translations": lists_of(pa.concat_arrays(targets).take(ids[found]), offsets),
        "scores": lists_of(scores[found], offsets),
    }
    tables.save(context.path(block, "lexicon"), pa.table(lexicon))
    return findings


def assemble(findings: Findings, context: Context) -> Findings:
    """Joins the blocks' files into the output's."""
    checkpoint, sources = context.checkpoint, context.index.side(0)
    findings = Findings.merge([findings, context.index.findings])
    for side, name in enumerate(("source.vec", "target.vec")):
        blocks = context.index.side(side)
        with staged_file(checkpoint, name, findings) as file:
            file.write(f"{blocks[-1].end} {len(context.index.means[1])}\n".encode())
            for block in blocks:
                file.write(storage.read(context.path(block, "vec")))
    schema = tables.load(context.path(sources[0], "lexicon")).schema
    with (
        staged_file(checkpoint, LEXICON, findings) as file,
        pq.ParquetWriter(file, schema) as writer,
    ):
        for block in sources:
            table = tables.load(context.path(block, "lexicon"))
            writer.write_table(table)
            file.rows += len(table)
    return findings
