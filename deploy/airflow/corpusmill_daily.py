"""Each day: wait for the input, run corpusmill, and publish an asset if there are new rows.

corpusmill runs as a command from its own environment, so this file imports none of it.
docs/airflow.md lists the environment variables.
"""

import json
import os
import subprocess
from datetime import UTC, date, datetime, timedelta

from airflow.sdk import Asset, CronDataIntervalTimetable, ObjectStoragePath, Param, dag, task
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
    params={
        "day": Param(None, type=["null", "string"], format="date", description="For a manual run")
    },
    default_args={"retries": 2, "retry_delay": timedelta(minutes=10)},
)
def corpusmill_daily() -> None:
    @task(retries=0)
    def choose_day(ds: str | None = None, params: dict | None = None) -> str:
        day = (params or {}).get("day") or ds
        if not day:
            raise AirflowFailException(
                "Trigger it with a logical date, or with the parameter `day`."
            )
        return date.fromisoformat(day).isoformat()

    @task.sensor(poke_interval=300, timeout=timedelta(hours=12), mode="reschedule")
    def wait_for_input(day: str) -> bool:
        return bool(ObjectStoragePath(f"{INPUT}/{day}/{READY_MARKER}").exists())

    # One at a time, also during a backfill, or two days could both keep the same post.
    @task(max_active_tis_per_dag=1)
    def run(day: str) -> None:
        folder = ObjectStoragePath(f"{INPUT}/{day}")
        if all(path.name.startswith(("_", ".")) for path in folder.iterdir()):
            raise AirflowSkipException(f"{folder} holds no file.")
        options = {
            "--input": f"{INPUT}/{day}",
            "--output": f"{OUTPUT}/{day}",
            "--tokenizer": setting("TOKENIZER"),
        }
        settings = {
            # All other days, so that a backfilled day repeats nothing of a later one either.
            "dedup.against": [f"{OUTPUT}/*", *json.loads(setting("TEST_SETS", "[]"))],
            # corpusmill checks these before it writes the day, so a failed day never counts as seen.
            "output.min_kept": int(setting("MIN_KEPT", "1")),
            "output.max_dropped": float(setting("MAX_DROPPED", "0.5")),
            "vocabulary.add": 0,
            "vocabulary.include": [],
        }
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

    @task
    def check(day: str) -> int:
        rows = json.loads(ObjectStoragePath(f"{OUTPUT}/{day}/manifest.json").read_text())["rows"]
        if not rows["kept"]:
            raise AirflowSkipException("The day has nothing new.")
        return int(rows["kept"])

    @task(outlets=[DATASET])
    def publish(day: str, kept: int, outlet_events: dict | None = None) -> None:
        if outlet_events is not None:
            outlet_events[DATASET].extra = {"path": f"{OUTPUT}/{day}", "rows": kept}

    day = choose_day()
    kept = check(day)
    wait_for_input(day) >> run(day) >> kept
    publish(day, kept)


corpusmill_daily()
