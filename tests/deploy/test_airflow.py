import json
import os
import sqlite3
import subprocess

import pytest

from tests.deploy.jobs import TOKENIZERS, finished, job
from tests.server_fixtures import S3_ENVIRONMENT, objects_below
from tests.support import COMMAND, GERMAN_BERT, ROOT, SAMPLE, Output, read_jsonl, write_jsonl

pytestmark = pytest.mark.cluster
DAYS = [f"2025-01-0{n}" for n in range(1, 5)]
BY_HAND = """
import json, sys
sys.path.insert(0, sys.argv[1])
from corpusmill_daily import corpusmill_daily
run = corpusmill_daily().test(logical_date=None, run_conf=json.loads(sys.argv[2]))
sys.exit(run.state != "success")
"""


@pytest.mark.parametrize("place", ["disk", "s3"])
def test_the_published_days_have_the_rows_of_one_run_over_all(tmp_path, s3, place, file):
    posts = read_jsonl(SAMPLE)
    failing = [*posts[60:70], *["😀"] * 20]  # Its sound posts come again the next day.
    root = "s3://corpus/daily" if place == "s3" else str(tmp_path)
    for day, rows in zip(DAYS, (posts[:60], failing, posts[50:], posts[:2]), strict=True):
        path = write_jsonl(tmp_path / "in" / day / "posts.jsonl", rows)
        for source in (path, file(f"in/{day}/_SUCCESS", "")):
            s3.client.upload_file(str(source), "corpus", f"daily/in/{day}/{source.name}")
    settings = {
        "COMMAND": COMMAND,
        "CONFIG": ROOT / "configs/daily.yaml",
        "TOKENIZER": TOKENIZERS / GERMAN_BERT,
        "INPUT": f"{root}/in",
        "OUTPUT": f"{root}/days",
        "FIRST_DAY": DAYS[0],
    }
    environment = os.environ | S3_ENVIRONMENT
    environment |= {f"CORPUSMILL_{name}": str(value) for name, value in settings.items()}
    environment |= {
        "AWS_ENDPOINT_URL": s3.client.meta.endpoint_url,
        "AIRFLOW_HOME": str(tmp_path / "airflow"),
        "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "deploy/airflow"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
    }

    def call(program, *words):
        command = [ROOT / ".venv-airflow/bin" / program, *words]
        result = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=200
        )
        return result.returncode == 0, result.stdout + result.stderr

    assert call("airflow", "db", "migrate")[0]
    for day in (*DAYS[:3], DAYS[0]):
        succeeded, log = call("airflow", "dags", "test", "corpusmill_daily", day)
        assert succeeded == (day != DAYS[1]), log[-5000:]
        assert ("output.max_dropped (0.5)" in log) == (day == DAYS[1])
    succeeded, log = call("python", "-c", BY_HAND, ROOT / "deploy/airflow", "{}")
    assert not succeeded and "or with the parameter `day`" in log, log[-5000:]
    succeeded, log = call(
        "python", "-c", BY_HAND, ROOT / "deploy/airflow", json.dumps({"day": DAYS[3]})
    )
    assert succeeded and "nothing new" in log, log[-5000:]

    with sqlite3.connect(tmp_path / "airflow/airflow.db") as database:
        events = [
            json.loads(extra) for (extra,) in database.execute("select extra from asset_event")
        ]
    assert {event["path"] for event in events} == {f"{root}/days/{day}" for day in DAYS[::2]}
    if place == "s3":
        for name, content in objects_below(s3.client, "daily/days/").items():
            file(f"days/{name}", content)
    assert not (tmp_path / "days" / DAYS[1]).exists()
    finished(["run", settings["CONFIG"], *job(SAMPLE, GERMAN_BERT)[1:]], tmp_path / "all")
    for split in ("train", "validation"):
        by_day = [row for day in DAYS[::2] for row in Output(tmp_path / "days" / day).rows(split)]
        assert [(row["text"], row["input_ids"]) for row in by_day] == [
            (row["text"], row["input_ids"]) for row in Output(tmp_path / "all").rows(split)
        ]
