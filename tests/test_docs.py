"""Every command, program and config in the docs runs."""

import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from corpusmill.pipelines import AlignConfig, Config, load_config, run
from tests.support import GERMAN_BERT, ROOT, SAMPLE

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCKS = [
    pytest.param(kind, code, id=f"{page.name}-{number}")
    for page in PAGES
    for number, (kind, code) in enumerate(
        re.findall(r"(?sm)^```(sh|python|yaml)\n(.*?)^```", page.read_text())
    )
]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for name in ("configs", "examples"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize(("kind", "code"), BLOCKS)
def test_a_block_runs(checkout, kind, code):
    if "out/demo" in code:
        run("configs/demo.yaml")
    if kind == "yaml":
        Path("in.csv").write_text("text,lang\nDas kostet |LBR| nur 5 €,de\n")
        given = {"input.paths": "in.csv", "output.path": "out/a", "tokenizer": GERMAN_BERT}
        assert run(yaml.safe_load(code) | given)["rows"]["kept"] == 1
    else:
        result = subprocess.run(
            ["sh", "-ec", code] if kind == "sh" else [sys.executable, "-c", code],
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("configs/*")))
def test_a_config_is_valid_or_runs(checkout, name):
    path = f"configs/{name}"
    if name == "align.yaml":
        assert (
            load_config(
                path, dict.fromkeys(["source", "target", "dictionary"], "a"), AlignConfig
            ).top_k
            == 10
        )
    elif "input" in yaml.safe_load(Path(path).read_text()):
        assert load_config(
            path, model=Config
        ).output.path  # The docs run these, or they need a cluster.
    else:
        assert (
            run(load_config(path, {"input.paths": SAMPLE, "output.path": "out/a"}))["rows"]["kept"]
            > 30
        )


def test_the_reference_page_is_current():
    spec = importlib.util.spec_from_file_location("page", ROOT / "docs/write_config_page.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    assert (ROOT / "docs/config.md").read_text() == module.page(), "run `make docs`"


def test_links_lead_to_files():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\(([^)#:]+)[)#]", re.sub("`[^`\n]+`", "", page.read_text()))
    ]
    assert links and [link for page, link in links if not (page.parent / link).exists()] == []
