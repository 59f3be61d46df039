"""The same calls give the same results on the disk and in a bucket, also when it falters."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import boto3
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.pipelines import CorpusmillError, load_config
from corpusmill.transforms.engine import storage
from corpusmill.transforms.engine.storage import clients, requests
from corpusmill.transforms.read.files import list_files
from tests.servers import Server

LARGE = random.Random(0).randbytes(20 << 20)


@pytest.fixture(autouse=True)
def own_clients():
    with storage.using(storage.Credentials()):
        yield


def test_globs_find_what_they_find_on_the_disk(tmp_path, file, bucket):
    names = ["2025-01/a.txt", "2025-01/x/b ü#%.txt", "2025-02.txt", "2024/c.txt", "in [1]/d.txt"]
    for name in [*names, "2025-01/.hidden/e.txt", "2025-01/_SUCCESS"]:
        file(name, name)
        bucket.put(name, name.encode())
    for marker in ("", "2025-01/", "2025-03/"):
        bucket.put(marker, b"")
    globs = [
        "",
        "2025-*",
        "*/*.txt",
        "**/*.txt",
        "202[45]",
        "*/x",
        "2025-01/**",
        "in [1]/*",
        "*/**/b*",
    ]
    for glob in globs:
        local, remote = (list_files([f"{root}/{glob}"]).files for root in (tmp_path, bucket.folder))
        assert [file.name for file in remote] == [file.name for file in local], glob
    assert [file.name for file in list_files([f"{bucket.folder}/2025-*"]).files] == names[:3]
    for found in list_files([bucket.folder]).files:
        assert storage.read(found.path).decode() == found.name


def test_any_reads_and_seeks_give_the_objects_bytes(bucket):
    storage.write(f"{bucket.folder}/a", content := LARGE[:300_000])

    @given(st.lists(st.tuples(st.integers(0, 310_000), st.integers(-1, 100_000)), max_size=5))
    @settings(max_examples=40)
    def check(reads):
        with storage.using(storage.Credentials()), storage.open_file(f"{bucket.folder}/a") as file:
            for start, size in reads:
                file.seek(start)
                assert file.read(size) == content[start:][: size if size >= 0 else None]

    check()


@pytest.mark.parametrize("size", [100, len(LARGE)])
def test_a_write_that_fails_half_way_leaves_the_earlier_file(bucket, size):
    storage.write(f"{bucket.folder}/x/a", LARGE[:size])
    with pytest.raises(ZeroDivisionError), storage.create(f"{bucket.folder}/x/a") as file:
        file.write(LARGE[: size // 2])
        raise ZeroDivisionError
    del file
    assert bucket.files("x") == {"a": LARGE[:size]}


@pytest.mark.parametrize("change", [b"neu", bytes(200_000)], ids=["shorter", "as long"])
def test_an_object_that_changes_while_it_is_read(bucket, change):
    bucket.put("a", LARGE[:200_000])
    with storage.open_file(f"{bucket.folder}/a") as file:
        file.read(10)
        bucket.put("a", change)
        with pytest.raises(CorpusmillError, match="changed while"):
            file.read()


@pytest.mark.full
@pytest.mark.parametrize("fault", [503, 429, "cut", "lost"])
def test_every_kind_of_request_outlasts_a_passing_fault(bucket, capsys, fault):
    failed = set()
    bucket.proxy.fault = lambda *request: (
        None if request in failed else failed.add(request) or fault
    )
    root = f"{bucket.folder}/x"
    storage.write(f"{root}/large", LARGE)
    storage.write(f"{root}/a", b"eins")
    storage.copy_files(root, f"{root}/b", ["a"], root)
    storage.remove_files(root, ["a", "absent"])
    version = storage.buckets().write_if(f"{root}/lock", b"mine", None)
    assert version and not storage.buckets().write_if(f"{root}/lock", b"theirs", None)
    assert storage.read(f"{root}/large") == LARGE and storage.is_file(f"{root}/b/a")
    assert storage.names_in(root) == {"large", "b", "lock"}
    assert {kind for kind, _ in failed} == {
        "put",
        "multipart",
        "copy",
        "delete",
        "get",
        "head",
        "list",
    }
    assert "Trying again" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("fault", "message"), [(403, "403 Forbidden. Check the credentials"), (503, "still failed")]
)
def test_no_request_fails_silently(bucket, monkeypatch, fault, message):
    monkeypatch.setattr(requests, "PATIENCE", 0.1)
    root, path = bucket.folder, f"{bucket.folder}/a"
    storage.write(path, b"eins")
    bucket.proxy.fault = lambda *_: fault
    for call in (
        lambda: storage.read(path),
        lambda: storage.is_file(path),
        lambda: storage.files_below(root),
        lambda: storage.write(path, b""),
        lambda: storage.copy_files(root, f"{root}/b", ["a"], root),
        lambda: storage.remove_files(root, ["a"]),
        lambda: load_config(path),
    ):
        with pytest.raises(storage.StorageError, match=message):
            call()


def test_a_config_in_a_bucket(bucket):
    bucket.put("a.yaml", b"{tokenizer: a, input.paths: b, output.path: c}")
    assert load_config(f"{bucket.folder}/a.yaml").tokenizer == "a"
    with pytest.raises(CorpusmillError, match=r"b\.yaml cannot be read: No such"):
        load_config(f"{bucket.folder}/b.yaml")


class Refusing(Server):
    """Notes each request's credentials, and names a region as S3 does for a bucket elsewhere."""

    def __init__(self):
        self.signatures = []
        super().__init__()

    def answer(self, request):
        self.signatures.append(request.headers["Authorization"])
        request.reply(403, headers={"x-amz-bucket-region": "eu-central-1"})


def test_two_runs_in_one_process_keep_their_own_credentials(monkeypatch, file):
    profile = file("credentials", "[b]\naws_access_key_id=of-profile\naws_secret_access_key=x\n")
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(profile))
    monkeypatch.setenv("AWS_PROFILE", "b")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    own_key = {"beam.s3_access_key_id": "of-options", "beam.s3_secret_access_key": "x"}

    def signatures(settings):
        with Refusing() as server, pytest.raises(storage.StorageError, match="403"):
            load_config("s3://corpus/a.yaml", settings | {"beam.aws_endpoint_url": server.url})
        return {signature.split("=")[1].split("/")[0] for signature in server.signatures}

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(signatures, [own_key, {}])) == [{"of-options"}, {"of-profile"}]


def test_a_buckets_region_is_taken_from_a_refusal_too():
    with Refusing() as server:
        keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"}
        client = boto3.client("s3", "us-east-1", endpoint_url=server.url, **keys)
        assert clients.region_of("corpus", client) == "eu-central-1"
