import json

import pytest

from corpusmill.pipelines import InputError, load_config
from corpusmill.pipelines.cli import main
from corpusmill.pipelines.runners.choice import runner_for
from tests.servers import Server

GIVEN = {"input.paths": "a", "output.path": "b", "tokenizer": "c"}


class FlinkAnswers(Server):
    """What a Flink says of itself. No real one can have a TaskManager elsewhere in these tests."""

    def __init__(self, host, version):
        manager = {"path": f"pekko.tcp://flink@{host}:1/user/rpc/taskmanager_0", "slotsNumber": 4}
        self._all = {"taskmanagers": [manager], "jobs": [], "flink-version": version}
        super().__init__()

    def answer(self, request):
        request.reply(200, json.dumps(self._all).encode())


def flink(**beam):
    return runner_for(load_config(None, GIVEN | {"beam": {"runner": "FlinkRunner", **beam}}))


def test_containers_behind_localhost_do_not_get_local_paths():
    with FlinkAnswers("127.0.0.1", "1.20.3") as server:
        flink(flink_master=server.url).check(["/a"])
        with pytest.raises(InputError, match="shared_paths"):
            flink(flink_master=server.url, environment_type="EXTERNAL").check(["/a"])
    with FlinkAnswers("192.0.2.1", "1.20.3") as server:
        with pytest.raises(InputError, match="--environment_type"):
            flink(flink_master=server.url).check(["s3://a/b"])
        with pytest.raises(InputError, match="shared_paths"):
            flink(flink_master=server.url, environment_type="PROCESS").check(["/a"])


def test_flinks_version_is_the_clusters_or_else_the_tested_one():
    assert flink().defaults()["flink_version"] == "1.20"
    with FlinkAnswers("127.0.0.1", "1.19.2") as server:
        assert flink(flink_master=server.url).defaults()["flink_version"] == "1.19"


def test_direct_num_workers_means_workers(file, monkeypatch):
    assert load_config(None, GIVEN | {"beam.direct_num_workers": 3}).workers == 3
    with pytest.raises(InputError, match="Give only one"):
        load_config(None, GIVEN | {"beam.direct_num_workers": 3, "workers": 2})
    previewed = []
    monkeypatch.setattr("corpusmill.pipelines.cli.preview.preview", previewed.append)
    config = file("a.yaml", json.dumps(GIVEN | {"workers": 8}))
    assert main(["preview", str(config), "--direct_num_workers", "5"]) == 0
    assert (previewed[0].workers, previewed[0].beam) == (5, {})
