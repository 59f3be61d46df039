from collections import defaultdict

import numpy as np
import polars as pl

from corpusmill.transforms.clean.options import CleanOptions
from corpusmill.transforms.dedup.keys import key_texts
from corpusmill.transforms.dedup.near.similarity import Comparison, Posts
from corpusmill.transforms.dedup.options import DedupOptions
from tests.support import mill, read_jsonl, real_posts, shared

NEWS = "Das Impfzentrum am Hafen öffnet morgen früh wieder für alle Bürger der Stadt und bleibt bis zum Abend offen"


def dropped_rows(tmp_path, posts, **dedup):
    out = mill(tmp_path, posts, dedup={"near": True, **dedup})
    return {
        row["source_row"]: row["kept_row"]
        for row in out.dropped
        if row["reason"] == "near_duplicate"
    }


def test_templates_and_cut_retweets_go_and_other_facts_stay(tmp_path):
    posts = [
        f"{NEWS} #Impfung",
        f"{NEWS} #Hafen",
        f"@a @b {NEWS}",
        f"RT @a: {NEWS[:66]}…",
        NEWS.replace("morgen", "morgen nicht"),
        NEWS.replace("morgen", "morgen kaum"),
        f"{NEWS} um 8",
        f"{NEWS} um 9",
        "@a danke",
        "@b danke",
        NEWS[:58],
    ]
    assert dropped_rows(tmp_path, posts, near_guard_words="kaum") == {1: 0, 2: 0, 3: 0}


def test_the_shared_cases_that_differ_stay(tmp_path):
    cases = [
        case for case in read_jsonl(shared("cases/duplicates.jsonl")) if not case["duplicates"]
    ]
    assert (
        dropped_rows(tmp_path, [case[side] for case in cases for side in ("first", "second")]) == {}
    )


def test_nothing_chains(tmp_path):
    words = [f"w{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(60)]
    assert dropped_rows(tmp_path, [" ".join(words[n : n + 30]) for n in (0, 4, 8, 12)]) == {1: 0}


def test_a_huge_group_all_points_at_its_first(tmp_path):
    posts = [f"{NEWS} #t{n}" for n in range(30_000)]
    assert dropped_rows(tmp_path, posts) == dict.fromkeys(range(1, 30_000), 0)


def test_recall_against_all_pairs_of_real_posts(tmp_path):
    """Every pair that shares a shingle is compared; no other pair can match."""
    exact = mill(tmp_path, real_posts()[:24_000]).column("text")[:20_000]
    options = DedupOptions()
    posts = Posts.of(key_texts(pl.Series(exact), CleanOptions()), options)
    comparison, holders, matches = (
        Comparison(posts, posts, options.near_threshold),
        defaultdict(list),
        {},
    )
    for row, shingles in enumerate(posts.shingles().to_pylist()):
        earlier = np.array(
            sorted({other for shingle in shingles for other in holders[shingle]}), int
        )
        matches[row] = set(
            earlier[comparison.similarity(np.full(len(earlier), row), earlier) > 0].tolist()
        )
        for shingle in set(shingles):
            holders[shingle].append(row)
    expected = {
        row for row, earlier in matches.items() if any(not matches[other] for other in earlier)
    }
    found = dropped_rows(tmp_path, exact)
    recall = len(expected & found.keys()) / len(expected)
    print(f"recall {recall:.3f} of {len(expected)} in {len(exact)} posts")
    assert len(expected) > 100 and recall >= 0.95
    assert all(kept in matches[row] and kept not in found for row, kept in found.items())
