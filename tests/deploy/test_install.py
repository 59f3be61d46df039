"""corpusmill outside its checkout. Its dependencies come from this environment, to save time."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig

import pytest

from tests.support import GERMAN_BERT, ROOT, SAMPLE, Output

PACK = "from corpusmill.pipelines.runners.package import build_wheel; print(build_wheel('.'))"


def call(*words, **options):
    return subprocess.run(
        words, check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout.strip()


def install(folder, requirement):
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    python = folder / "bin/python"
    call(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--quiet",
        "--no-deps",
        requirement,
    )
    next(folder.glob("lib/*/site-packages")).joinpath("shared.pth").write_text(
        sysconfig.get_path("purelib")
    )
    return python


def assert_the_readmes_table_works(program, folder):
    commands = re.findall(r"\| `corpusmill ([^`]+)` \|", (ROOT / "README.md").read_text())
    folder.mkdir()
    call(program, "init", cwd=folder)
    for words in commands:
        assert call(program, *words.split(), cwd=folder).startswith("Wrote out/")
    assert len(commands) >= 10


@pytest.mark.full
@pytest.mark.parametrize("origin", ["wheel", "git", "shipped to workers"])
def test_it_runs_beside_a_users_own_transforms_module(tmp_path, origin):
    source = tmp_path / "source"
    shutil.copytree(
        ROOT,
        source,
        ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "out"),
    )
    if origin == "git":
        for words in (
            "init -q",
            "add .",
            "-c user.name=test -c user.email=test@example.org commit -qm test",
        ):
            call("git", *words.split(), cwd=source)
        requirement = f"git+file://{source}"
    else:
        call(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", source)
        requirement = next(tmp_path.glob("dist/*.whl"))
    python = install(tmp_path / "env", requirement)
    if origin == "shipped to workers":
        python = install(tmp_path / "worker", tmp_path / call(python, "-c", PACK, cwd=tmp_path))
    shutil.rmtree(source)
    for name in ("transforms", "pipelines"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    config = {"input.paths": str(SAMPLE), "output.path": "out", "tokenizer": GERMAN_BERT}
    script = f"import corpusmill.pipelines as p; p.run({json.dumps(config)}); print(p.__file__)"
    assert call(python, "-c", script, cwd=tmp_path).startswith(str(python.parent.parent))
    assert Output(tmp_path / "out").manifest["rows"]["kept"] > 50
    if origin == "wheel":
        assert_the_readmes_table_works(python.with_name("corpusmill"), tmp_path / "empty")
    if origin != "shipped to workers":
        words = ["--input", SAMPLE, "--output", "out", "--tokenizer", GERMAN_BERT]
        assert "up to date" in call(python.with_name("corpusmill"), "run", *words, cwd=tmp_path)


@pytest.mark.full
def test_the_flex_templates_launcher_takes_its_parameters(tmp_path):
    metadata = json.loads((ROOT / "deploy/dataflow/metadata.json").read_text())
    values = {
        "input": SAMPLE,
        "output": tmp_path / "out",
        "tokenizer": GERMAN_BERT,
        "config": ROOT / "configs/daily.yaml",
        "overwrite": "true",
    }
    call(
        sys.executable,
        ROOT / "deploy/dataflow/launch.py",
        *(f"--{p['name']}={values[p['name']]}" for p in metadata["parameters"]),
    )
    assert Output(tmp_path / "out").manifest["config"]["tokenize"]["max_length"] == 128
