import contextlib
import ipaddress
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
import urllib.request
from pathlib import Path

import apache_beam as beam
import psutil
import pytest
import yaml

from corpusmill.pipelines import load_config, run
from corpusmill.pipelines.cli.arguments import parsers, take_beam_options
from corpusmill.pipelines.config import JobOptions
from corpusmill.pipelines.runners.choice import runner_for
from corpusmill.transforms import FromRows, ToRows
from tests import own_pipeline
from tests.deploy.jobs import TOKENIZERS, assert_like_a_local_run, finished, job
from tests.documents import article, write_crawl
from tests.support import (
    COMMAND,
    GERMAN_BERT,
    GPT2,
    ROOT,
    SAMPLE,
    T5,
    Output,
    as_in_a_terminal,
    command,
    mill,
    read_jsonl,
    shared,
    write_jsonl,
)

pytestmark = pytest.mark.cluster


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
    "classification": lambda: job(
        shared("data/exports/germeval2018.training.txt"),
        GERMAN_BERT,
        *("task=classification", "input.columns=text,label,fine", "stratify_by=label"),
        *("split={train: 0.8, test: 0.2}", "output.formats=[parquet,jsonl,tfrecord]"),
        *("clean.mentions=mask", "vocabulary.add=50"),
    ),
    "languages and personal data": lambda: job(
        shared("data/posts.parquet"),
        GERMAN_BERT,
        *("filter.languages=de", "clean.personal=mask"),
        *("filter.author_column=source", "filter.max_per_author=5000"),
    ),
    "near-duplicates and packing": lambda: job(
        shared("data/posts.parquet"), GERMAN_BERT, "dedup.near=true", "tokenize.pack=true"
    ),
    "align": alignment,
}


def ask_flink(path):
    with urllib.request.urlopen(f"http://127.0.0.1:8081/{path}") as response:
        return json.load(response)


@contextlib.contextmanager
def only_loopback_listens():
    seen, ended = set(), threading.Event()

    def watch():
        while not ended.wait(0.3):
            seen.update(c.laddr for c in psutil.net_connections() if c.status == "LISTEN")

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
    addresses = {ip.removeprefix("::ffff:") for ip, _ in seen}
    assert len(seen) > 15 and all(ipaddress.ip_address(ip).is_loopback for ip in addresses), seen


def test_flink_gives_the_local_result(tmp_path, flink):
    with only_loopback_listens():
        result = finished(main_job(), tmp_path / "other", *flink)
    assert_like_a_local_run(main_job(), tmp_path)
    [only] = ask_flink("jobs")["jobs"]
    vertices = ask_flink(f"jobs/{only['id']}")["vertices"]
    assert f"Started the job {only['id']}: http://127.0.0.1:8081/" in result.stderr
    # Cleaning is deferred to Deduplicate's first pass, which Flink fuses with the end of ReadCorpus.
    for names in (("ReadCorpus", "Deduplicate"), ("tokenize + write_shard",)):
        tasks = [
            t
            for v in vertices
            if all(name in v["name"] for name in names)
            for t in ask_flink(f"jobs/{only['id']}/vertices/{v['id']}")["subtasks"]
        ]
        assert (
            len({task["taskmanager-id"] for task in tasks if task["metrics"]["read-records"]}) == 2
        ), [vertex["name"] for vertex in vertices]


@pytest.mark.parametrize("name", OTHER_JOBS)
def test_the_other_jobs_on_flink(tmp_path, flink, name):
    finished(OTHER_JOBS[name](), tmp_path / "other", *flink)
    assert_like_a_local_run(OTHER_JOBS[name](), tmp_path)


def test_flink_gives_the_local_result_for_a_crawl(tmp_path, flink):
    crawl = write_crawl(tmp_path / "in", 6000, files=4)
    exam = write_jsonl(tmp_path / "exam.jsonl", [article(5)[:200]])
    words = [*job(crawl, GPT2, f"dedup.overlap={exam}"), ROOT / "configs/web-crawl.yaml"]
    finished(words, tmp_path / "other", *flink)
    assert_like_a_local_run(words, tmp_path)
    dropped = Output(tmp_path / "other").manifest["rows"]["dropped"]
    assert dropped["overlap"] == 1 and dropped["near_duplicate"] >= 590


def test_a_pipeline_of_ones_own_on_flink(tmp_path, flink):
    rows = [{"text": row["text"], "n": n} for n, row in enumerate(read_jsonl(SAMPLE))]
    name = str(TOKENIZERS / GERMAN_BERT)
    config = load_config(None, {"beam": beam_options(flink), "workers": 2}, JobOptions)

    def build(pipeline):
        parts = pipeline | beam.Create(rows) | FromRows(tmp_path / "work", order_by="n")
        kept, dropped = own_pipeline.main_stages(name)(parts) | ToRows()
        own_pipeline.save(kept, tmp_path / "kept")
        own_pipeline.save(dropped, tmp_path / "dropped")

    runner_for(config).run(build)
    found = (own_pipeline.saved(tmp_path / kind) for kind in ("kept", "dropped"))
    own_pipeline.assert_rows_of_the_run(
        *found, mill(tmp_path, rows, name, **own_pipeline.MAIN_SETTINGS)
    )


def test_rows_from_memory_on_flink(tmp_path, flink):
    rows = read_jsonl(SAMPLE)
    config = {"tokenizer": str(TOKENIZERS / GERMAN_BERT), "workers": 2}
    run(config | {"output.path": tmp_path / "other", "beam": beam_options(flink)}, data=rows)
    run(config | {"output.path": tmp_path / "local"}, data=rows)
    assert Output(tmp_path / "other").files() == Output(tmp_path / "local").files()


def beam_options(flags):
    options = take_beam_options(list(map(str, flags)), parsers()[1]["run"])[1]
    return {key.removeprefix("beam."): value for key, value in options.items()}


def test_a_step_of_ones_own_goes_along_to_flink(tmp_path, flink, file, monkeypatch):
    file("own_steps.py", "def shout(text):\n    return text.upper()")
    monkeypatch.chdir(tmp_path)
    words = job(SAMPLE, GERMAN_BERT, "steps=own_steps:shout")
    finished(words, tmp_path / "other", *flink)
    assert_like_a_local_run(words, tmp_path)
    assert all(text == text.upper() for text in Output(tmp_path / "other").column("text"))


def test_a_killed_task_manager_changes_nothing(tmp_path, flink):
    words = [COMMAND, *main_job(), "--output", tmp_path / "other", "--workers", "2", *flink]
    with subprocess.Popen(words) as process:
        while not any(tmp_path.glob("other/.corpusmill-work/*/copies-*/*.arrow")):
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


@pytest.mark.parametrize("ending", ["Ctrl-C", "SIGTERM", "job server", "job server and Flink"])
def test_a_job_is_cancelled_or_keeps_its_files(tmp_path, flink, ending):
    words = [COMMAND, *main_job(), "--output", tmp_path / "out", "--workers", "2", *flink]
    process = psutil.Popen(
        words,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=as_in_a_terminal,
    )
    while not any(tmp_path.glob("out/.corpusmill-work/*/read-*/*.arrow")):
        assert process.poll() is None
        time.sleep(0.02)
    if ending == "Ctrl-C":
        os.killpg(process.pid, signal.SIGINT)
    elif ending == "SIGTERM":
        process.terminate()
    else:
        if "Flink" in ending:
            os.kill(int((tmp_path / "flink/jobmanager.pid").read_text()), signal.SIGKILL)
        next(child for child in process.children() if child.name() == "java").kill()
    error = process.communicate(timeout=60)[1]
    assert process.returncode in (1, 130) and "Traceback" not in error, error
    if "Flink" in ending:
        assert "may still be running" in error and any(
            tmp_path.glob("out/.corpusmill-work/*/read-*")
        )
    else:
        assert [job["status"] for job in ask_flink("jobs")["jobs"]] == ["CANCELED"]
        assert not (tmp_path / "out/manifest.json").exists()


def test_the_path_of_the_compose_file(tmp_path, s3, monkeypatch):
    """Beam's own pool and `boot`. Like containers, they and Flink cannot see the launcher's files."""
    compose = yaml.safe_load((ROOT / "deploy/flink/compose.yaml").read_text())["services"]
    for service in ("jobmanager", "taskmanager-1"):
        assert "resolve-order: parent-first" in compose[service]["environment"]["FLINK_PROPERTIES"]
        assert (ROOT / "deploy/flink" / compose[service]["volumes"][0]["source"]).is_file()
    (private := tmp_path / "launcher").mkdir()
    apart = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', private]
    image = dict(re.findall(r"\b([A-Z_]+)=(\w+)", (ROOT / "deploy/Dockerfile").read_text()))
    environment = os.environ | image | {"FLINK_STATE": str(tmp_path / "flink")}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    pool = [compose["workers-1"]["entrypoint"], "--boot", ROOT / ".cache/beam/container"]
    script = ROOT / "deploy/flink/cluster.sh"
    s3.client.upload_file(str(SAMPLE), "corpus", "posts/posts.jsonl")
    monkeypatch.setenv("TMPDIR", str(private))
    monkeypatch.chdir(ROOT)
    words = ["run", "configs/flink.yaml", "--tokenizer", TOKENIZERS / GERMAN_BERT]
    options = ["--flink_master", "localhost:8081", *s3.options]
    with contextlib.ExitStack() as stack:
        log = stack.enter_context(open(tmp_path / "pool.log", "w"))
        workers = subprocess.Popen([*apart, *pool], env=environment, cwd=tmp_path, stderr=log)
        stack.enter_context(workers)
        stack.callback(workers.terminate)
        stack.callback(subprocess.run, [script, "stop"], env=environment)
        subprocess.run([*apart, script, "start"], env=environment, check=True)
        refused = command(*words, *options, "--input", SAMPLE)
        assert refused.returncode == 2 and "shared_paths" in refused.stderr
        with only_loopback_listens():
            finished(words, "s3://corpus/compose", *options)
    assert "failed to retrieve" not in (tmp_path / "pool.log").read_text()
    assert "submission_environment" not in (
        tmp_path / "flink/taskmanager-1.log"
    ).read_text().replace("disable_logging_submission_environment", "")
    download(s3.client, "compose/", tmp_path / "other")
    assert_like_a_local_run(job(SAMPLE, GERMAN_BERT), tmp_path)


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
