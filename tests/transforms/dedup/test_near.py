from collections import defaultdict

import numpy as np
import polars as pl
import pytest

from corpusmill.transforms.clean.options import CleanOptions
from corpusmill.transforms.dedup.keys import key_texts
from corpusmill.transforms.dedup.near.ranks import ranks_of
from corpusmill.transforms.dedup.near.similarity import Comparison, Posts
from corpusmill.transforms.dedup.options import DedupOptions
from corpusmill.transforms.read import sources
from tests.support import CASES, mill, read_jsonl, real_posts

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
    cases = [case for case in read_jsonl(CASES / "duplicates.jsonl") if not case["duplicates"]]
    assert (
        dropped_rows(tmp_path, [case[side] for case in cases for side in ("first", "second")]) == {}
    )


@pytest.mark.full
def test_the_cases_of_near_duplicates(tmp_path):
    cases = read_jsonl(CASES / "near-duplicates.jsonl")
    expected = {}
    for number, case in enumerate(cases):
        stays = 2 * number + (case.get("stays") == "second")
        expected |= {stays ^ 1: stays} if case["duplicates"] else {}
    posts = [case[side] for case in cases for side in ("first", "second")]
    assert dropped_rows(tmp_path, posts) == expected


@pytest.mark.full
def test_one_word_for_another_counts_in_a_short_post_alone(tmp_path):
    long = " ".join(f"w{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(80))
    posts = [
        f"{NEWS} für Bus gegen Bahn",
        f"{NEWS} gegen Bus gegen Bahn",
        f"{NEWS} für Bahn gegen Bus",
        f"Neu: {NEWS} für #Bus gegen Bahn via @stadt",
        f"{long} für",
        f"{long} gegen",
    ]
    assert dropped_rows(tmp_path, posts) == {3: 0, 5: 4}
    assert dropped_rows(tmp_path, posts, near_guards=False) == {1: 0, 2: 0, 3: 0, 5: 4}


@pytest.mark.full
def test_the_longest_of_cut_posts_stays_across_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MIN_PART_BYTES", 2000)
    filler = [f"Zeile {n}" for n in range(600)]
    posts = [f"{NEWS[:66]}…", *filler[:300], f"{NEWS[:90]}…", *filler[300:]]
    assert dropped_rows(tmp_path, posts) == {0: 301}
    assert dropped_rows(tmp_path, [*posts, NEWS]) == {0: 602, 301: 602}


@pytest.mark.full
def test_nothing_chains(tmp_path):
    words = [f"w{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(140)]
    assert dropped_rows(tmp_path, [" ".join(words[n : n + 90]) for n in (0, 12, 24, 36)]) == {1: 0}


@pytest.mark.full
def test_a_huge_group_all_points_at_its_first(tmp_path):
    posts = [f"{NEWS} #t{n}" for n in range(30_000)]
    assert dropped_rows(tmp_path, posts) == dict.fromkeys(range(1, 30_000), 0)


@pytest.mark.full
def test_recall_against_all_pairs_of_real_posts(tmp_path):
    """Every pair that shares a shingle is compared; no other pair can match."""
    settled = [post for post in real_posts()[:24_000] if "&lt;" not in post]
    exact = mill(tmp_path, settled).column("text")[:20_000]
    options = DedupOptions()
    posts = Posts.of(key_texts(pl.Series(exact), CleanOptions()), options)
    comparison, holders, matches = (
        Comparison(posts, posts, options),
        defaultdict(list),
        {},
    )
    all_shingles = posts.shingles(2).to_pylist()
    for row in np.argsort(ranks_of(posts, np.arange(len(exact)))).tolist():
        shingles = all_shingles[row]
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
