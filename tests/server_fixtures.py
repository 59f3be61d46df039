"""Servers for the tests. Flink and S3 start only in the network namespace of `make test-cluster`."""

import os
import socket
import subprocess
import time
import uuid
from typing import NamedTuple

import boto3
import botocore.exceptions
import pytest

from tests.servers import GoogleStorage, Proxy
from tests.support import ROOT

S3_ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy-secret",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


class S3(NamedTuple):
    client: object
    options: list
    """Beam's, which name the server and its credentials."""


def objects_below(client, prefix):
    keys = client.list_objects_v2(Bucket="corpus", Prefix=prefix).get("Contents", [])
    return {
        key.removeprefix(prefix): client.get_object(Bucket="corpus", Key=key)["Body"].read()
        for key in (item["Key"] for item in keys)
        if not key.endswith("/")
    }


@pytest.fixture(scope="session")
def only_loopback():
    if [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))]:
        pytest.fail(
            "Run these with `make test-cluster`, so that no server can be reached from outside."
        )


@pytest.fixture
def flink(only_loopback, tmp_path):
    """The options that name a fresh cluster. Its logs and process ids are in tmp_path/flink."""
    script, environment = (
        ROOT / "deploy/flink/cluster.sh",
        os.environ | {"FLINK_STATE": str(tmp_path / "flink")},
    )
    started = subprocess.run(
        [script, "start"], env=environment, stdout=subprocess.PIPE, text=True, check=True
    )
    yield started.stdout.split()
    subprocess.run([script, "stop"], env=environment, check=True)


@pytest.fixture(scope="session")
def s3(only_loopback, tmp_path_factory):
    """SeaweedFS, with the bucket `corpus`."""
    folder, endpoint = tmp_path_factory.mktemp("s3"), "http://127.0.0.1:8333"
    weed = [
        ROOT / ".cache/seaweedfs/bin/weed",
        "server",
        "-s3",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
    ]
    environment = os.environ | S3_ENVIRONMENT
    with open(folder / "log", "w") as log:
        arguments = [f"-dir={folder}", "-master.volumeSizeLimitMB=256", "-volume.max=50"]
        server = subprocess.Popen([*weed, *arguments], stdout=log, stderr=log, env=environment)
    keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy-secret"}
    client = boto3.client("s3", "us-east-1", endpoint_url=endpoint, **keys)
    try:
        for _ in range(60):
            try:
                client.create_bucket(Bucket="corpus")
                break
            except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
                time.sleep(1)
        options = {"aws_endpoint_url": endpoint, "aws_region_name": "us-east-1", **keys}
        yield S3(client, [f"--{name}={value}" for name, value in options.items()])
    finally:
        server.kill()
        server.wait()


class Bucket(NamedTuple):
    folder: str
    """A new one, such as `s3://corpus/1a2b`."""
    proxy: Proxy
    put: object
    """Takes a key within the folder and the content, and goes past the product and the proxy."""
    files: object
    """Gives the content of every object below a key within the folder."""


@pytest.fixture(params=["gs", pytest.param("s3", marks=pytest.mark.cluster)])
def bucket(request, monkeypatch):
    """Each store behind a proxy, which the environment names as the endpoint."""
    name = uuid.uuid4().hex[:8]
    if request.param == "s3":
        client = request.getfixturevalue("s3").client
        with Proxy(client.meta.endpoint_url) as proxy:
            for key, value in (S3_ENVIRONMENT | {"AWS_ENDPOINT_URL": proxy.url}).items():
                monkeypatch.setenv(key, value)
            yield Bucket(
                f"s3://corpus/{name}",
                proxy,
                lambda key, body: client.put_object(
                    Bucket="corpus", Key=f"{name}/{key}", Body=body
                ),
                lambda key: objects_below(client, f"{name}/{key}/"),
            )
        return
    with GoogleStorage() as server, Proxy(server.url) as proxy:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", proxy.url)

        def files(key):
            objects, prefix = dict(server.objects), f"{name}/{key}/"
            return {k[len(prefix) :]: v.content for k, v in objects.items() if k.startswith(prefix)}

        yield Bucket(
            f"gs://corpus/{name}", proxy, lambda k, body: server.put(f"{name}/{k}", body), files
        )
