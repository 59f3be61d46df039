"""Every command, program and config in the docs runs, each page's in order and in an empty folder."""

import importlib.util
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from corpusmill.pipelines import AlignConfig, Config, Preprocessor, load_config, run
from corpusmill.pipelines.config_schema import MODELS, described_keys
from tests.support import GERMAN_BERT, ROOT, SAMPLE, read_jsonl

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CONFIGS = sorted(ROOT.glob("configs/*.yaml"))
SCHEMA = json.loads((ROOT / "docs/config.schema.json").read_text())


def blocks_of(page, kinds="sh|python|yaml"):
    return re.findall(rf"(?sm)^```({kinds})\n(.*?)^```", page.read_text())


@pytest.mark.full
@pytest.mark.parametrize("page", list(filter(blocks_of, PAGES)), ids=lambda page: page.name)
def test_a_pages_blocks_run(tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for number, (kind, code) in enumerate(blocks_of(page)):
        if kind == "yaml":
            Path("in.csv").write_text("text,lang\nDas kostet |LBR| nur 5 €,de\n")
            given = {
                "input.paths": "in.csv",
                "output.path": f"out/{number}",
                "tokenizer": GERMAN_BERT,
            }
            assert run(yaml.safe_load(code) | given)["rows"]["kept"] == 1
        else:
            words = ["sh", "-ec", code] if kind == "sh" else [sys.executable, "-c", code]
            result = subprocess.run(words, capture_output=True, text=True)
            assert result.returncode == 0, code + result.stderr


def test_the_readme_shows_sample_posts_as_they_are_cleaned():
    lines = [line[8:] for line in blocks_of(ROOT / "README.md", "text")[0][1].splitlines()]
    assert set(lines[::2]) <= {row["text"] for row in read_jsonl(SAMPLE)}
    assert Preprocessor({}).clean(lines[::2]) == lines[1::2]


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.name)
def test_a_shipped_config_is_valid_and_in_the_docs(path):
    content = yaml.safe_load(path.read_text())
    jsonschema.validate(content, SCHEMA)
    if "languages" in content.get("filter", {}):
        pytest.importorskip("eldc")
    given = {} if {"input", "source"} & content.keys() else {"input.paths": "a", "output.path": "b"}
    assert load_config(path, given, AlignConfig if "source" in content else Config).output.path
    assert any(f"configs/{path.name}" in page.read_text() for page in PAGES)


@pytest.mark.parametrize(
    ("config", "is_valid"),
    [
        *((code, True) for page in PAGES for _, code in blocks_of(page, "yaml")),
        ("{filter: {quality: true, languages: de, keep: {n: [1]}}, clean: {emoji: false}}", True),
        ("dedup: {against: [a.csv, {paths: b.tsv, columns: [text]}]}", True),
        ("clean: {link: keep}", False),
        ("output: {formats: [pdf]}", False),
        ("vocabulary: {add: many}", False),
    ],
)
def test_the_schema_agrees_with_the_config(config, is_valid):
    assert jsonschema.Draft202012Validator(SCHEMA).is_valid(yaml.safe_load(config)) == is_valid


def test_each_key_is_explained():
    assert [
        key.name
        for model in MODELS.values()
        for key in described_keys(model)
        if len(key.meaning) < 20
    ] == []


def test_the_reference_page_and_the_schema_are_current():
    spec = importlib.util.spec_from_file_location("page", ROOT / "docs/write_config_page.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    assert (ROOT / "docs/config.md").read_text() == module.page(), "run `make docs`"
    assert (ROOT / "docs/config.schema.json").read_text() == module.schema(), "run `make docs`"


def test_links_lead_to_files_and_headings():
    def is_there(page, path, anchor):
        target = page.parent / path if path else page
        headings = (
            re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor and target.exists() else []
        )
        anchors = [
            re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
        ]
        return anchor in anchors if anchor else target.exists()

    links = [
        (page, *link)
        for page in [*PAGES, ROOT / "CHANGELOG.md"]
        for link in re.findall(
            r"\]\(([^)#:]*)(?:#([^)]+))?\)", re.sub("`[^`\n]+`", "", page.read_text())
        )
    ]
    assert links and [link for link in links if not is_there(*link)] == []
