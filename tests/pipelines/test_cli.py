import os
import subprocess
import sys

import pytest

from corpusmill.pipelines.cli import main
from corpusmill.pipelines.config_file import load_config, parse_setting
from tests.support import GERMAN_BERT, ROOT, SAMPLE, command, write_jsonl

BASE = ["--input", str(SAMPLE), "--tokenizer", GERMAN_BERT]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--set", "clean.link=keep"], "clean.link is not a known key. Did you mean clean.links?"),
        (["--set", "max_length=8"], "Did you mean tokenize.max_length?"),
        (["--set", "clean.links=drop"], "'keep', 'remove' or 'mask'"),
        (["--set", "dedup=false"], "dedup is a section, with keys such as dedup.enabled"),
        (["--set", "split={train: 0.5}"], "add up to 0.5"),
        (["--set", "split={a-b: 1}"], "no name for a split"),
        (["--set", "vocabulary.add"], "KEY=VALUE"),
        (["--set", "clean.patterns=(a"], "no regular expression"),
        (["--set", "clean.patterns='|LBR|'"], "matches the empty text"),
        (["--set", "input.encoding=rot13"], "no text encoding"),
        (["--set", "input.keep_columns=text"], "a column of the output itself"),
        (["--set", "input.text_column=tweet"], "Its columns are: id, author, text"),
        (["--set", "input.keep_columns=autor"], "Did you mean author?"),
        (["--set", "tokenize.prefix=a"], "is for `task: translation`"),
        (["--set", "tokenize.max_length=2"], "only for special tokens"),
        (["--tokeniser", "x"], "Did you mean --tokenizer?"),
        (["--runner", "FlinkRuner"], "Did you mean FlinkRunner?"),
        (["--parallelism", "many"], "invalid int value"),
        (["--workers", "0"], "greater than 0"),
        (["--input", "missing.csv"], "No file matches missing.csv"),
        (["--tokenizer", "./missing"], "does not exist"),
        (["--tokenizer", str(ROOT / "configs")], "cannot be loaded"),
        (["missing.yaml"], "cannot be read"),
        (["--runner", "FlinkRunner", "--flink_master", "flink.invalid:8081"], "--environment_type"),
        (
            ["--runner=FlinkRunner", "--flink_master=flink.invalid:1", "--environment_type=DOCKER"],
            "shared_paths",
        ),
        (["--runner", "DataflowRunner", "--project", "p"], "needs --region and --temp_location"),
    ],
)
def test_a_mistake_gets_a_short_message_and_leaves_nothing(tmp_path, capsys, words, message):
    assert (
        main(
            [
                "run",
                *words[:1] * (len(words) == 1),
                *BASE,
                "--output",
                str(tmp_path / "out"),
                *words * (len(words) > 1),
            ]
        )
        == 2
    )
    error = capsys.readouterr().err
    assert message in error and len(error.splitlines()) <= 3
    assert list(tmp_path.iterdir()) == []


def test_a_config_may_follow_the_inputs(file, capsys):
    assert main(["run", "--input", str(SAMPLE), str(file("a.YAML", "tokeniser: a"))]) == 2
    assert "tokeniser is not a known key" in capsys.readouterr().err


def test_missing_keys_name_their_flags(capsys):
    assert main(["run"]) == 2
    assert [line.split()[-1] for line in capsys.readouterr().err.splitlines()] == [
        "--input.",
        "--output.",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: 1\na: 2", "line 2: the key a comes twice"),
        ("a:\n\tb: 1", "line 2"),
        ("- a", "no config"),
    ],
)
def test_a_broken_config_names_its_line(file, capsys, content, message):
    assert main(["run", str(file("a.yaml", content))]) == 2
    assert message in capsys.readouterr().err


def test_settings_beat_the_file_and_words_stay_words(file):
    path = file(
        "a.yaml",
        "\ufefftokenizer: a\r\nclean:\r\ninput: {paths: 2024}\r\nvocabulary: {add: 1, include: [no, 007]}\r\noutput.path: o",
    )
    config = load_config(
        path, dict(map(parse_setting, ["vocabulary.add=2", "input.delimiter=|", "clean.emoji=off"]))
    )
    assert (config.vocabulary.add, config.vocabulary.include) == (2, ("no", "007"))
    assert (config.input.paths, config.input.delimiter, config.clean.emoji) == (
        ("2024",),
        "|",
        "keep",
    )


def test_help_imports_nothing_heavy():
    check = "from corpusmill.pipelines.cli import main; import sys; main([]); print(sorted(sys.modules))"
    output = subprocess.run(
        [sys.executable, "-c", check], capture_output=True, text=True, check=True
    ).stdout
    assert "preview" in output
    assert not any(
        f"'{name}'" in output for name in ("apache_beam", "pyarrow", "polars", "pydantic")
    )


@pytest.mark.full
@pytest.mark.parametrize("options", [[], ["--runner", "DirectRunner"]])
def test_no_log_noise_without_beams_cloud_extra(tmp_path, options):
    script = "import sys; sys.modules['apitools'] = None; from corpusmill.pipelines.cli import program; program()"
    words = ["run", "--input", SAMPLE, "--output", tmp_path / "out", "--tokenizer", GERMAN_BERT]
    result = subprocess.run(
        [sys.executable, "-c", script, *words, *options], capture_output=True, text=True
    )
    assert result.returncode == 0 and "WARNING" not in result.stderr, result.stderr


def test_preview_shows_changes_rules_and_tokens_and_writes_nothing(tmp_path):
    posts = ["Tee &amp; Kuchen!!", "Tee & Kuchen! https://t.co/a", "\x1b]0;x\x07[bold]rot", "😀"]
    source = write_jsonl(tmp_path / "in.jsonl", [{"tweet": post} for post in posts])
    result = command(
        "preview", "--input", source, "--tokenizer", GERMAN_BERT, "--output", "out", cwd=tmp_path
    )
    assert result.returncode == 0, result.stderr
    for expected in (
        "Tee &[-amp;-] Kuchen![-!-]",
        "entities, repeated_marks",
        "Tee · & · ",
        "Dropped as duplicate: 1 (25.0%)",
        "[bold]rot",
        '"tweet" was read',
    ):
        assert expected in result.stdout
    assert "\x1b" not in result.stdout and list(tmp_path.iterdir()) == [source]


def test_a_terminal_that_knows_only_ascii(tmp_path):
    result = command("preview", *BASE, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (result.returncode, "k\\xfcrzer" in result.stdout) == (0, True), result.stderr


def test_a_column_name_cannot_act_on_the_terminal(tmp_path, file, capsys):
    source = file("a.csv", "a\x1b[2J,b\n1,2\n")
    assert (
        main(["run", "--input", str(source), "--tokenizer", "x", "--output", str(tmp_path / "o")])
        == 2
    )
    assert "a\\x1b[2J" in capsys.readouterr().err
