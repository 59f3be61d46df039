"""Commands for the cluster tests, which have no network and so use saved tokenizers."""

from tests.support import ROOT, Output, command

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


def finished(words, output, *options):
    result = command(*words, "--output", output, "--workers", "2", *options)
    assert result.returncode == 0, result.stderr[-5000:]
    return result


def assert_like_a_local_run(words, folder):
    finished(words, folder / "local")
    local, other = Output(folder / "local"), Output(folder / "other")
    assert other.files() == local.files()
    assert other.manifest["rows"] == local.manifest["rows"]
