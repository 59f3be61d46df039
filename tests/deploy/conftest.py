"""Real servers. They start only in the network namespace that `make test-cluster` makes."""

import os
import socket
import subprocess
import time

import boto3
import botocore.exceptions
import pytest

from tests.support import ROOT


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
    """A client, and the options that name its server. The bucket is `corpus`."""
    folder, endpoint = tmp_path_factory.mktemp("s3"), "http://127.0.0.1:8333"
    weed = [
        ROOT / ".cache/seaweedfs/bin/weed",
        "server",
        "-s3",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
    ]
    environment = os.environ | {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret",
    }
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
        yield client, [f"--{name}={value}" for name, value in options.items()]
    finally:
        server.kill()
        server.wait()
