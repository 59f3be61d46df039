"""Each day: wait for the input, run corpusmill, check the manifest, publish an asset.

corpusmill runs as a command from its own environment, so this file imports none of it.
docs/airflow.md lists the environment variables.
"""

import json
import os
import subprocess
from datetime import UTC, datetime, timedelta

from airflow.sdk import Asset, CronDataIntervalTimetable, ObjectStoragePath, dag, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException


def setting(name: str, default: str | None = None) -> str:
    key = f"CORPUSMILL_{name}"
    return os.environ[key] if default is None else os.environ.get(key, default)


INPUT, OUTPUT = setting("INPUT").rstrip("/"), setting("OUTPUT").rstrip("/")
DATASET = Asset("corpusmill_dataset", uri=OUTPUT)
READY_MARKER = "_SUCCESS"
BAD_INPUT = 2


@dag(
    schedule=CronDataIntervalTimetable("@daily", timezone="UTC"),
    start_date=datetime.fromisoformat(setting("FIRST_DAY")).replace(tzinfo=UTC),
    catchup=True,
    max_active_runs=1,
    default_args={"retries": 2, "retry_delay": timedelta(minutes=10)},
)
def corpusmill_daily() -> None:
    @task.sensor(poke_interval=300, timeout=timedelta(hours=12), mode="reschedule")
    def wait_for_input(ds: str | None = None) -> bool:
        return bool(ObjectStoragePath(f"{INPUT}/{ds}/{READY_MARKER}").exists())

    # One at a time, also during a backfill, or two days could both keep the same post.
    @task(max_active_tis_per_dag=1)
    def run(ds: str | None = None) -> None:
        day = ObjectStoragePath(f"{INPUT}/{ds}")
        if all(path.name.startswith(("_", ".")) for path in day.iterdir()):
            raise AirflowSkipException(f"{day} holds no file.")
        # All other days, so that a backfilled day repeats nothing of a later one either.
        against = [f"{OUTPUT}/*", *json.loads(setting("TEST_SETS", "[]"))]
        options = {
            "--input": f"{INPUT}/{ds}",
            "--output": f"{OUTPUT}/{ds}",
            "--tokenizer": setting("TOKENIZER"),
        }
        settings = {"dedup.against": against, "vocabulary.add": 0, "vocabulary.include": []}
        command = [
            *(setting("COMMAND"), "run", setting("CONFIG"), "--overwrite"),
            *(f"{name}={value}" for name, value in options.items()),
            *(f"--set={key}={json.dumps(value)}" for key, value in settings.items()),
        ]
        own = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONHOME")}
        result = subprocess.run(command, env=own, check=False)
        if result.returncode == BAD_INPUT:
            raise AirflowFailException("The config or the input is at fault; a retry cannot help.")
        result.check_returncode()

    @task(retries=0)
    def check(ds: str | None = None) -> int:
        rows = json.loads(ObjectStoragePath(f"{OUTPUT}/{ds}/manifest.json").read_text())["rows"]
        new = rows["read"] - rows["dropped"].get("seen_before", 0)
        if not new:
            raise AirflowSkipException("The day has nothing new.")
        if rows["kept"] < int(setting("MIN_KEPT", "1")):
            raise AirflowFailException(f"Too few rows were kept: {rows}")
        if 1 - rows["kept"] / new > float(setting("MAX_DROPPED", "0.5")):
            raise AirflowFailException(f"Too many of the new rows were dropped: {rows}")
        return int(rows["kept"])

    @task(outlets=[DATASET])
    def publish(kept: int, ds: str | None = None, outlet_events: dict | None = None) -> None:
        if outlet_events is not None:
            outlet_events[DATASET].extra = {"path": f"{OUTPUT}/{ds}", "rows": kept}

    kept = check()
    wait_for_input() >> run() >> kept
    publish(kept)


corpusmill_daily()
