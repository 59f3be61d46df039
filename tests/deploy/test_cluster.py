import json
import os
import signal
import sqlite3
import subprocess
import time
import urllib.request
from importlib.metadata import version

import pytest

from tests.support import (
    COMMAND,
    GERMAN_BERT,
    ROOT,
    SAMPLE,
    T5,
    XLMR,
    Output,
    command,
    read_jsonl,
    shared,
    write_jsonl,
)

pytestmark = pytest.mark.cluster
TOKENIZERS = ROOT / ".cache/tokenizers"


def job(source, tokenizer, *settings):
    return [
        "run",
        "--input",
        source,
        "--tokenizer",
        TOKENIZERS / tokenizer,
        *(f"--set={s}" for s in settings),
    ]


def main_job():
    return job(
        shared("data/posts.parquet"),
        GERMAN_BERT,
        "vocabulary.add=900",
        "output.formats=[parquet,tfrecord]",
    )


def alignment():
    files = {
        "source": "en.vec.gz",
        "target": "fr.vec.gz",
        "dictionary": "en-fr.train.txt",
        "test": "en-fr.test.txt",
    }
    return ["align", *(f"--{key}={shared('data/vectors') / name}" for key, name in files.items())]


OTHER_JOBS = {
    "translation": lambda: job(
        shared("data/parallel/tatoeba-en-fr.tsv.gz"),
        T5,
        "task=translation",
        "input.columns=source,target",
    ),
    "ner": lambda: job(shared("data/ner/wnut17train.conll"), GERMAN_BERT, "task=ner"),
    "near-duplicates and packing": lambda: job(
        shared("data/posts.parquet"), GERMAN_BERT, "dedup.near=true", "tokenize.pack=true"
    ),
    "align": alignment,
}


def finished(words, output, *options):
    result = command(*words, "--output", output, "--workers", "2", *options)
    assert result.returncode == 0, result.stderr[-5000:]
    return result


def assert_like_a_local_run(words, folder):
    finished(words, folder / "local")
    local, other = Output(folder / "local"), Output(folder / "other")
    assert other.files() == local.files()
    assert other.manifest["rows"] == local.manifest["rows"]


def ask_flink(path):
    with urllib.request.urlopen(f"http://127.0.0.1:8081/{path}") as response:
        return json.load(response)


def test_flink_gives_the_local_result(tmp_path, flink):
    finished(main_job(), tmp_path / "other", *flink)
    assert_like_a_local_run(main_job(), tmp_path)
    [only] = ask_flink("jobs")["jobs"]
    vertices = ask_flink(f"jobs/{only['id']}")["vertices"]
    for step in ("CleanText", "write_shard"):
        tasks = [
            t
            for v in vertices
            if step in v["name"]
            for t in ask_flink(f"jobs/{only['id']}/vertices/{v['id']}")["subtasks"]
        ]
        assert (
            len({task["taskmanager-id"] for task in tasks if task["metrics"]["read-records"]}) == 2
        )


@pytest.mark.parametrize("name", OTHER_JOBS)
def test_the_other_jobs_on_flink(tmp_path, flink, name):
    finished(OTHER_JOBS[name](), tmp_path / "other", *flink)
    assert_like_a_local_run(OTHER_JOBS[name](), tmp_path)


def test_a_killed_task_manager_changes_nothing(tmp_path, flink):
    words = [COMMAND, *main_job(), "--output", tmp_path / "other", "--workers", "2", *flink]
    with subprocess.Popen(words) as process:
        while not any(tmp_path.glob("other/.corpusmill-work/*/copies/*.arrow")):
            assert process.poll() is None
            time.sleep(0.02)
        os.kill(int((tmp_path / "flink/taskmanager-2.pid").read_text()), signal.SIGKILL)
    assert process.returncode == 0
    assert "tasks will be restarted" in (tmp_path / "flink/jobmanager.log").read_text()
    assert_like_a_local_run(main_job(), tmp_path)


def test_bad_input_on_flink_gets_the_local_message(tmp_path, flink, file):
    result = command(
        *job(file("a.txt", b"\xe4\n" * 50), GERMAN_BERT), "--output", tmp_path / "out", *flink
    )
    assert result.returncode == 2 and result.stderr.endswith("raise input.max_unreadable.\n"), (
        result.stderr[-3000:]
    )


def download(client, prefix, folder):
    for item in client.list_objects_v2(Bucket="corpus", Prefix=prefix)["Contents"]:
        path = folder / item["Key"].removeprefix(prefix)
        if not item["Key"].endswith("/"):
            path.parent.mkdir(parents=True, exist_ok=True)
            client.download_file("corpus", item["Key"], str(path))


@pytest.mark.parametrize("runner", ["local", "flink"])
def test_from_s3_to_s3(tmp_path, s3, runner, request):
    client, options = s3
    local = main_job()
    client.upload_file(str(local[2]), "corpus", "in [1]/posts.parquet")
    remote, output = [*local[:2], "s3://corpus/in [1]", *local[3:]], f"s3://corpus/{runner}"
    finished([*job(SAMPLE, GERMAN_BERT), "--set=split={old: 1}"], output, *options)
    options = [*options, *(request.getfixturevalue("flink") if runner == "flink" else ())]
    finished(remote, output, "--overwrite", *options)
    assert "up to date" in finished(remote, output, *options).stdout
    download(client, f"{runner}/", tmp_path / "other")
    assert_like_a_local_run(local, tmp_path)
    assert "dummy" not in json.dumps(Output(tmp_path / "other").manifest)


def test_a_wrong_key_gets_a_message(s3):
    result = command(
        *job(SAMPLE, GERMAN_BERT),
        "--output",
        "s3://corpus/a",
        *s3[1],
        "--aws_secret_access_key=wrong",
    )
    assert (result.returncode, "Traceback" in result.stderr, "s3://corpus/a" in result.stderr) == (
        1,
        False,
        True,
    ), result.stderr


def test_a_template_job_publishes_by_itself(tmp_path, s3):
    """The local runner runs the graph that Dataflow would get from a template."""
    client, options = s3
    words = job(SAMPLE, GERMAN_BERT)
    finished(words, "s3://corpus/template", *options, "--template_location=unused")
    download(client, "template/", tmp_path / "other")
    assert_like_a_local_run(words, tmp_path)


def test_the_dataflow_job_builds_and_its_graph_stays_small(tmp_path, only_loopback, monkeypatch):
    from apache_beam.runners.dataflow.dataflow_runner import DataflowRunner

    from corpusmill.pipelines.cli import main

    jobs, run_pipeline = [], DataflowRunner.run_pipeline
    monkeypatch.setattr(
        DataflowRunner, "run_pipeline", lambda *args: jobs.append(run_pipeline(*args)) or jobs[-1]
    )
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", "http://127.0.0.1:9")
    for n in range(100_000):
        write_jsonl(tmp_path / "in" / str(n // 1000) / f"{n}.jsonl", ["a"])
    words = job(tmp_path / "in", XLMR, "vocabulary.add=900", "dedup.near=true", "shared_paths=true")
    options = "--runner DataflowRunner --dry_run=True --no_auth --project project-1 --region europe-west3 --temp_location gs://bucket/temp"
    assert (
        main(
            [
                *map(str, words),
                "--output",
                str(tmp_path / "out"),
                "--workers",
                "7",
                *options.split(),
            ]
        )
        == 0
    )
    built = jobs[0].job
    print(f"recall: the graph has {built.proto_pipeline.ByteSize():,} bytes")
    assert 10_000 < built.proto_pipeline.ByteSize() < 1_000_000
    assert (
        f"corpusmill-{version('corpusmill')}-py3".encode()
        in built.proto_pipeline.SerializeToString()
    )
    assert built.options.get_all_options()["max_num_workers"] == 7
    assert not (tmp_path / "out").exists()


def test_the_dag_keeps_the_rows_of_one_run_over_all_days(tmp_path, only_loopback):
    posts, days = read_jsonl(SAMPLE), ["2025-01-01", "2025-01-02", "2025-01-03"]
    for day, rows in zip(days, (posts[:60], posts[50:], posts[:2]), strict=True):
        write_jsonl(tmp_path / "in" / day / "posts.jsonl", rows).with_name("_SUCCESS").touch()
    settings = {
        "COMMAND": COMMAND,
        "CONFIG": ROOT / "configs/daily.yaml",
        "TOKENIZER": TOKENIZERS / GERMAN_BERT,
        "INPUT": tmp_path / "in",
        "OUTPUT": tmp_path / "days",
        "FIRST_DAY": days[0],
    }
    environment = os.environ | {
        f"CORPUSMILL_{name}": str(value) for name, value in settings.items()
    }
    environment |= {
        "AIRFLOW_HOME": str(tmp_path / "airflow"),
        "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "deploy/airflow"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
    }

    def airflow(*words):
        return subprocess.run(
            [ROOT / ".venv-airflow/bin/airflow", *words],
            env=environment,
            capture_output=True,
            text=True,
        )

    def published():
        with sqlite3.connect(tmp_path / "airflow/airflow.db") as database:
            return {
                json.loads(extra)["path"][-10:]
                for (extra,) in database.execute("select extra from asset_event")
            }

    assert airflow("db", "migrate").returncode == 0
    for day in (days[0], days[1], days[0], days[2]):
        result = airflow("dags", "test", "corpusmill_daily", day)
        assert result.returncode == 0, (result.stdout + result.stderr)[-5000:]
    assert published() == set(days[:2])
    finished(["run", settings["CONFIG"], *job(tmp_path / "in", GERMAN_BERT)[1:]], tmp_path / "all")
    for split in ("train", "validation"):
        by_day = [
            (row["text"], row["input_ids"])
            for day in days
            for row in Output(tmp_path / "days" / day).rows(split)
        ]
        assert by_day == [
            (row["text"], row["input_ids"]) for row in Output(tmp_path / "all").rows(split)
        ]

    write_jsonl(tmp_path / "in/2025-01-04/posts.jsonl", ["😀", "😀", "neu"]).with_name(
        "_SUCCESS"
    ).touch()
    assert airflow("dags", "test", "corpusmill_daily", "2025-01-04").returncode != 0
    assert published() == set(days[:2])
