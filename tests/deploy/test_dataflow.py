"""Dataflow as far as it can be had without the service: the job that would be sent."""

import zipfile
from importlib.metadata import version

import pytest
from apache_beam.runners.dataflow.dataflow_runner import DataflowRunner

from corpusmill.pipelines.cli import main
from corpusmill.pipelines.runners.package import build_wheel
from tests.deploy.jobs import finished, job
from tests.support import GERMAN_BERT, SAMPLE, XLMR, write_jsonl

DRY_RUN = "--runner DataflowRunner --dry_run=True --no_auth --project project-1 --region europe-west3 --temp_location gs://bucket/temp"


@pytest.fixture
def build(only_loopback, monkeypatch):
    jobs, run_pipeline = [], DataflowRunner.run_pipeline
    monkeypatch.setattr(
        DataflowRunner, "run_pipeline", lambda *args: jobs.append(run_pipeline(*args)) or jobs[-1]
    )
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", "http://127.0.0.1:9")

    def built(*words):
        assert main([*map(str, words), "--set=shared_paths=true", *DRY_RUN.split()]) == 0
        return jobs.pop().job

    return built


@pytest.mark.cluster
def test_the_job_builds_and_its_graph_stays_small(tmp_path, build, file):
    for n in range(100_000):
        write_jsonl(tmp_path / "in" / str(n // 1000) / f"{n}.jsonl", ["a"])
    words = job(tmp_path / "in", XLMR, "vocabulary.add=900", "dedup.near=true")
    own = file("own-1-py3-none-any.whl", "")
    built = build(*words, "--output", tmp_path / "out", "--workers", "7", "--extra_package", own)
    graph = built.proto_pipeline.SerializeToString()
    assert 10_000 < len(graph) < 1_000_000
    assert f"corpusmill-{version('corpusmill')}-py3".encode() in graph and b"own-1-py3" in graph
    assert built.options.get_all_options()["max_num_workers"] == 7
    assert not (tmp_path / "out").exists()


@pytest.mark.cluster
def test_a_template_whose_output_is_up_to_date_still_has_a_job(tmp_path, build):
    finished(job(SAMPLE, GERMAN_BERT), tmp_path / "out")
    built = build(
        *job(SAMPLE, GERMAN_BERT),
        "--output",
        tmp_path / "out",
        "--template_location=gs://bucket/job",
    )
    assert b"Up to date" in built.proto_pipeline.SerializeToString()


@pytest.mark.full
def test_the_wheel_asks_for_the_extras_that_the_launcher_has(tmp_path):
    with zipfile.ZipFile(build_wheel(str(tmp_path))) as wheel:
        metadata = wheel.read(f"corpusmill-{version('corpusmill')}.dist-info/METADATA").decode()
    for name in ("apache-beam", "obstore", "sentencepiece", "sacremoses", "spacy"):
        assert f"Requires-Dist: {name}=={version(name)}\n" in metadata
    assert "torch" not in metadata and "pytest" not in metadata
