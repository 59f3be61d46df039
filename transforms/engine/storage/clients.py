"""Makes obstore's client for a bucket, with the credentials that the cloud's own library finds."""

import os
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

from ..beam_internals import s3_client_arguments, view_of
from ..errors import InputError
from .store import StorageError

_TIMEOUTS = {"connect_timeout": "10s", "read_timeout": "20s", "timeout": "30m"}
_GOOGLE_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


@dataclass(frozen=True, repr=False)
class Credentials:
    """What Beam's options say of object storage. They hold secrets, so they are in no graph or file."""

    s3: dict[str, Any] = field(default_factory=dict)
    """Arguments of boto3's client."""
    impersonate: str | None = None
    is_anonymous: bool = False

    @staticmethod
    def of(options: Any) -> "Credentials":
        """From Beam's `PipelineOptions`, or from the dict of them that its workers can have."""
        from apache_beam.options.pipeline_options import GoogleCloudOptions

        google, s3 = view_of(options, GoogleCloudOptions), s3_client_arguments(options)
        return Credentials(s3, google.impersonate_service_account, bool(google.no_auth))


def make_clients(bucket_url: str, credentials: Credentials) -> tuple[Any, Any]:
    """One that never retries, and one that retries each part of a large upload for a moment."""
    scheme, _, bucket = bucket_url.partition("://")
    if scheme not in _KINDS:
        raise InputError(
            f"{bucket_url} is on an unknown storage. Use a local path, s3:// or gs://."
        )
    extra, settings_of = _KINDS[scheme]
    try:
        kind, settings = settings_of(bucket, credentials)
        retries = ({"max_retries": n, "retry_timeout": timedelta(seconds=5)} for n in (0, 4))
        once, patient = (kind(bucket, retry_config=retry, **settings) for retry in retries)
    except ImportError:
        raise InputError(f"{bucket_url} needs corpusmill's {extra} extra. Install it.") from None
    except StorageError:
        raise
    except Exception as error:  # Each library raises its own kinds.
        raise StorageError(f"{bucket_url} cannot be opened: {str(error).splitlines()[0]}") from None
    return once, patient


def _s3(bucket: str, credentials: Credentials) -> tuple[Any, dict[str, Any]]:
    import boto3
    from botocore.config import Config
    from obstore.auth.boto3 import Boto3CredentialProvider
    from obstore.store import S3Store

    given = dict(credentials.s3)
    keys = {name: given.pop(name) for name in credentials.s3 if name.startswith("aws_")}
    session = boto3.Session(**keys)
    if session.get_credentials() is None:
        raise StorageError(
            f"No credentials for s3://{bucket} were found. Set AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
        )
    options: dict[str, Any] = {**_TIMEOUTS, "allow_http": True}
    verify = given.get("verify") or os.environ.get("AWS_CA_BUNDLE")
    if str(verify).lower() == "false":
        options["allow_invalid_certificates"], given["verify"] = True, False
    elif verify and str(verify).lower() != "true":
        options["root_certificate"] = Path(verify).read_bytes()

    # boto3 knows every place where an endpoint or a region can be set.
    brief = Config(connect_timeout=10, read_timeout=10, retries={"max_attempts": 1})
    client = session.client("s3", config=brief, **given)
    region, endpoint = client.meta.region_name, client.meta.endpoint_url
    if endpoint.endswith((".amazonaws.com", ".amazonaws.com.cn")):
        region = region_of(bucket, client)
        endpoint = session.client("s3", **given | {"region_name": region}).meta.endpoint_url
    # boto3 renews passing credentials ten minutes before their end, and obstore must ask by then.
    provider = Boto3CredentialProvider(session, ttl=timedelta(minutes=8))
    config = {"region": region.replace("aws-global", "us-east-1"), "endpoint": endpoint}
    return S3Store, {"config": config, "credential_provider": provider, "client_options": options}


def region_of(bucket: str, client: Any) -> str:
    """obstore follows no redirect to another region. S3 names the right one even in a refusal."""
    from botocore.exceptions import ClientError

    try:
        answer = client.head_bucket(Bucket=bucket)
    except ClientError as error:
        answer = error.response
    headers = answer["ResponseMetadata"]["HTTPHeaders"]
    return str(headers.get("x-amz-bucket-region", client.meta.region_name))


def _gcs(_: str, credentials: Credentials) -> tuple[Any, dict[str, Any]]:
    from obstore.store import GCSStore

    # Even with `skip_signature`, obstore wants a token to write, and would ask a metadata server.
    no_token = {"token": "none", "expires_at": None}
    anonymous: dict[str, Any] = {
        "skip_signature": True,
        "credential_provider": lambda: no_token,
        "client_options": _TIMEOUTS,
    }
    if emulator := os.environ.get("STORAGE_EMULATOR_HOST"):
        url = emulator.rstrip("/") if "://" in emulator else f"http://{emulator}"
        options = {**_TIMEOUTS, "allow_http": True}
        return GCSStore, anonymous | {"base_url": url, "client_options": options}
    if credentials.is_anonymous:
        return GCSStore, anonymous

    import google.auth
    from google.auth import exceptions, impersonated_credentials
    from obstore.auth.google import GoogleCredentialProvider

    try:
        found: Any = google.auth.default(scopes=_GOOGLE_SCOPES)[0]
    except exceptions.DefaultCredentialsError:
        return GCSStore, anonymous  # As Beam does it, for public buckets.
    if credentials.impersonate:
        *delegates, account = credentials.impersonate.split(",")
        found = impersonated_credentials.Credentials(found, account, _GOOGLE_SCOPES, delegates)
    provider = GoogleCredentialProvider(found)
    return GCSStore, {"credential_provider": provider, "client_options": _TIMEOUTS}


_KINDS = {"s3": ("aws", _s3), "gs": ("gcp", _gcs)}
