# Each target sets up what it needs. Only Python 3.11 or later and make must be there.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --disable-pip-version-check
# The cluster tests get a network with only loopback, so that nothing reaches in or out.
ISOLATED := unshare --net --map-root-user sh -c 'ip link set lo up && exec "$$@"' -
unexport PYTHONDONTWRITEBYTECODE
BENCH ?=

TESTS := $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

.PHONY: demo test test-all test-rest test-flink test-cluster flink lint bench docs

demo: .venv/base-installed
	$(BIN)/corpusmill run configs/demo.yaml --overwrite

test: .venv/test-installed
	$(TESTS) -m 'not full and not cluster'

test-all: test test-rest

test-rest: .venv/dev-installed
	$(TESTS) -m 'full and not cluster'

test-flink: flink .cache/tokenizers
	$(ISOLATED) $(BIN)/pytest -m cluster -k test_flink_gives_the_local_result

test-cluster: flink .cache/tokenizers .venv-airflow/installed .cache/seaweedfs/bin/weed .cache/beam/container
	$(ISOLATED) $(BIN)/pytest -m cluster

flink: .venv/dev-installed
	PYTHON=$(abspath $(BIN)/python) deploy/flink/cluster.sh install

# mypy cannot follow setup.py's package_dir, so it gets a folder of links.
lint: .venv/test-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .cache/typing/corpusmill
	ln -sfn ../../../pipelines ../../../transforms .cache/typing/corpusmill/
	MYPYPATH=.cache/typing $(BIN)/mypy --package corpusmill

bench: .venv/dev-installed .venv-peers/installed
	$(BIN)/python -m benchmarks --peers .venv-peers/bin/python $(BENCH)

docs: .venv/base-installed
	$(BIN)/python docs/write_config_page.py

.venv/base-installed: pyproject.toml setup.py constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(INSTALL) --constraint constraints.txt --editable .
	touch $@

.venv/test-installed: .venv/base-installed
	$(BIN)/python $(INSTALL) --constraint constraints.txt --editable '.[test]'
	touch $@

.venv/dev-installed: .venv/test-installed
	$(BIN)/python $(INSTALL) --constraint constraints.txt --editable '.[dev]'
	touch $@

.venv-airflow/installed: deploy/airflow/requirements.txt
	$(PYTHON) -m venv .venv-airflow
	.venv-airflow/bin/python $(INSTALL) --requirement $<
	touch $@

.venv-peers/installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python $(INSTALL) --requirement $<
	touch $@

.cache/seaweedfs/bin/weed:
	micromamba create --quiet --yes --prefix $(abspath .cache/seaweedfs) --channel conda-forge seaweedfs=4.18

# The program that Beam's images have as /opt/apache/beam/boot.
.cache/beam/container:
	GOBIN=$(abspath .cache/beam) go install github.com/apache/beam/sdks/v2/python/container@v2.79.0

.cache/tokenizers: | .venv/dev-installed
	$(BIN)/python -m tests.deploy.fetch_tokenizers $@
