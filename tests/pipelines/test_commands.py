"""What the command line shows: shipped files, keys, the preview, progress and the summary."""

import json
import os
import pty
import re
import subprocess
from concurrent.futures import Future

import datasets
import pytest

from corpusmill.pipelines.cli import main, progress, sample
from corpusmill.pipelines.report.summary import summarize
from corpusmill.transforms.engine.part import Part
from tests.support import COMMAND, GERMAN_BERT, ROOT, SAMPLE, command, mill, write_jsonl


def output_of(capsys, *words):
    assert main(list(map(str, words))) == 0
    return capsys.readouterr().out


def test_init_copies_what_is_shipped_and_replaces_nothing(tmp_path, file, capsys):
    mine = file("configs/demo.yaml", "# mine")
    assert "left 1 that" in output_of(capsys, "init", tmp_path)
    assert mine.read_text() == "# mine"
    assert (tmp_path / "examples/data/tagged/train.conll").exists()
    schema = re.search(r"\$schema=(.+)", (tmp_path / "configs/ner.yaml").read_text())[1]
    assert json.loads((tmp_path / "configs" / schema).read_text()) == json.loads(
        output_of(capsys, "schema")
    )
    assert main(["init", str(mine)]) == 1


def test_configs_and_keys_are_listed(capsys):
    listed = output_of(capsys, "configs").splitlines()
    assert len(listed) == len(list(ROOT.glob("configs/*.yaml"))) and all(
        line.endswith(".") for line in listed
    )
    assert output_of(capsys, "configs", "ner") == (ROOT / "configs/ner.yaml").read_text()
    assert output_of(capsys, "keys", "max_words").startswith(
        "filter.max_words\n    Drop a row with more"
    )
    for words, hint in {"configs sharring": "sharing", "keys dedup.naer": "dedup.near"}.items():
        assert main(words.split()) == 2
        assert f"Did you mean {hint}?" in capsys.readouterr().err


def test_preview_offers_no_flag_that_it_ignores():
    shown = command("preview", "--help").stdout
    assert "examples:" in shown and not re.search("--output|--workers|--overwrite|--runner", shown)


@pytest.mark.parametrize(
    "setting",
    ["output.formats=pdf", "output.formats=[csv,pdf]", "clean.invisible=x", "input.splits={train: ''}",
     "dedup.against={paths: a, format: x}", "filter.quality=x", "clean.personal=x"],
)  # fmt: skip
def test_one_mistake_gives_one_message(capsys, setting):
    assert main(["run", "--input", "a", "--output", "b", "--set", setting]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert message.startswith(setting.partition("=")[0]) and not re.search(
        r"literal\[|function-|\.bool", message
    )


def test_the_preview_shows_filters_near_duplicates_and_new_words(tmp_path, capsys):
    long = "Die Boosterimpfung gibt es ab Montag im Zelt am Hafen und auch im alten Rathaus"
    source = write_jsonl(
        tmp_path / "a.jsonl",
        [long, f"{long} #wichtig", "Kurz", "RT @a: b c", "Meine Boosterimpfung"],
    )
    settings = ["filter.min_words=2", "filter.retweets=true", f"dedup.against={SAMPLE}"]
    shown = output_of(
        capsys,
        "preview",
        "--input",
        source,
        "--tokenizer",
        GERMAN_BERT,
        *(f"--set={s}" for s in settings),
    )
    for expected in (
        "Dropped as too_short: 1 (20.0%)\n  at        a.jsonl, row 2 (under 2 words)\n  text      Kurz",
        "Dropped as retweet: 1",
        "dedup.near would drop: 1",
        "Rathaus{+ #wichtig+}",
        "Boosterimpfung 3",
        "Not tried, since it takes the whole input: dedup.against.",
        "Of a sample of 5 rows, 3 would be kept.",
    ):
        assert expected in shown


@pytest.mark.parametrize(
    ("name", "budget"), [("a.jsonl", 1 << 30), ("a.jsonl", 1000), ("a.csv", 1 << 30)]
)
def test_the_sample_is_spread_over_the_input(tmp_path, capsys, monkeypatch, name, budget):
    monkeypatch.setattr(sample, "_BYTES_READ", budget)
    texts = [f"Ein Beitrag mit der Nummer {n}" if n < 24_500 else f"Kurz{n}" for n in range(60_000)]
    source = write_jsonl(tmp_path / name, texts)
    if name == "a.csv":
        source.write_text("\n".join(["text", *texts]))
    shown = output_of(capsys, "preview", "--input", source, "--set=filter.min_words=2")
    assert 35 < float(re.search(r"too_short: \S+ \((.+)%", shown)[1]) < 65


def test_progress_has_the_share_the_rate_and_the_time_left(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    shown, calls = progress.Progress(), [Future() for _ in range(4)]
    for call in calls:
        shown.watch("send_keys", Part(0, "", 30_000, 0), call)
    now[0] += 20
    calls[0].set_result(None)
    calls[1].cancel()
    assert shown.line() == "0:20 cleaning and filtering, 25%, 1,500 rows/s, 1:00 left in this stage"


@pytest.mark.full
def test_a_terminal_gets_a_bar_and_a_log_no_escapes_or_warnings(tmp_path):
    words = ["run", "--input", SAMPLE, "--set", f"dedup.against={ROOT / 'examples/data/dated.csv'}"]
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    process = subprocess.Popen(
        [COMMAND, *words, "--output", tmp_path / "a"], stderr=terminal, env=environment
    )
    os.close(terminal)
    seen = b""
    with pytest.raises(OSError):  # That is how a terminal ends.
        while True:
            seen += os.read(screen, 4096)
    assert process.wait() == 0 and "━" in seen.decode() and b"starting" in seen
    logged = command(*words, "--output", tmp_path / "b").stderr
    assert all(re.fullmatch(r"\d+:\d\d [\w ,%/:-]+", line) for line in logged.splitlines())


@pytest.mark.parametrize("formats", ["parquet", "jsonl", "tfrecord"])
def test_the_summary_ends_with_the_report_and_a_line_that_loads_the_result(tmp_path, formats):
    out = mill(tmp_path, SAMPLE, output=tmp_path / 'my "out"', output__formats=formats)
    lines = list(summarize(out.manifest, str(out.path), is_new=True))
    if formats != "tfrecord":
        loaded = eval(lines.pop().partition(": ")[2], {"datasets": datasets})
        assert len(loaded["train"]) == out.manifest["rows"]["kept"]
    assert lines[-1] == f"Report: {out.path}/report.html"
