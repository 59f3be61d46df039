import subprocess
import sys

import pytest

from benchmarks.__main__ import made
from benchmarks.cases import MAKERS
from benchmarks.scaling import Wave, replay
from tests.support import ROOT


def test_a_replay_shares_the_calls_out_and_warms_each_worker_up():
    wave = Wave(started=0, ended=10.5, calls=[("clean", 3.0), *[("clean", 1.0)] * 7])
    assert [replay(wave, workers) for workers in (1, 2, 8, 32)] == [10.5, 6.5, 3.5, 3.5]


@pytest.mark.full
def test_the_benchmark_runs_without_the_real_data(tmp_path):
    words = ["serving-one", "--scale=0.001", "--skip=plain rules"]
    places = ["--data", tmp_path / "absent", "--scratch", tmp_path]
    result = subprocess.run(
        [sys.executable, "-m", "benchmarks", *words, *places],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines()[-1].startswith("| serving-one | 1,000 | Preprocessor |")
    for name in ("documents", "crawl", "pairs", "entities"):
        corpus = made(MAKERS[name], tmp_path / name, 40, tmp_path / "made-up/data")
        assert any(path.stat().st_size for path in corpus.rglob("*.*"))
