"""S3-compatible storage. The endpoint and the credentials come from AWS's usual variables, profiles and roles."""

import errno
import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

SCHEME = "s3://"
AT_ONCE = 16  # requests
_REASONS = {
    "AccessDenied": "access is denied",
    "ExpiredToken": "the credentials have expired",
    "InvalidAccessKeyId": "the store does not know the access key",
    "InvalidObjectState": "the object is archived",
    "NoSuchBucket": "there is no such bucket",
    "NoSuchKey": "the object is gone",
    "PreconditionFailed": "the object changed while it was being read",
    "SignatureDoesNotMatch": "the secret key is wrong",
    "NoCredentialsError": "there are no credentials; set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
    "ProfileNotFound": "there is no profile of the name in AWS_PROFILE",
    "EndpointConnectionError": "the store cannot be reached",
    "ConnectTimeoutError": "the store cannot be reached",
    "ReadTimeoutError": "the store stopped answering",
}
_CONNECTING = threading.Lock()

T = TypeVar("T")
R = TypeVar("R")


class Object(NamedTuple):
    url: str
    size: int
    modified: float
    etag: str


def is_url(location: object) -> bool:
    return isinstance(location, str) and location.startswith(SCHEME)


def require_plain(url: str) -> None:
    """Raises ValueError, which does not repeat the address, since a wrong one may hold a secret."""
    if not re.fullmatch(r"s3://[\w.-]+(/.*)?", url) or re.search(r"(?i)[?&][\w-]*(key|secret|token|sig)[\w-]*=", url):
        raise ValueError("expected s3://BUCKET/PATH, with credentials in the AWS_* variables and not in the address")


def folder(url: str) -> str:
    return f"{url.rstrip('/')}/"


def objects(prefix: str, *, deep: bool = True) -> Iterator[Object]:
    """Those whose address starts with `prefix`. Unless `deep`, those in folders below it are left out."""
    bucket, key = _split(prefix)
    with _asking() as client:
        pages = client.get_paginator("list_objects_v2").paginate(
            Bucket=bucket, Prefix=key, **({} if deep else {"Delimiter": "/"})
        )
        for each in (each for page in pages for each in page.get("Contents", ())):
            if not each["Key"].endswith("/"):
                url = f"{SCHEME}{bucket}/{each['Key']}"
                yield Object(url, each["Size"], each["LastModified"].timestamp(), each["ETag"].strip('"'))


def read(url: str, etag: str | None = None, span: range | None = None) -> Iterator[bytes]:
    """An object, or a `span` of its bytes, in pieces. With `etag`, any other version of it is refused."""
    bucket, key = _split(url)
    options = {"IfMatch": f'"{etag}"'} if etag else {}
    if span:
        options["Range"] = f"bytes={span.start}-{span.stop - 1}"
    with _asking() as client, closing(client.get_object(Bucket=bucket, Key=key, **options)["Body"]) as body:
        yield from body.iter_chunks(2**20)


def write(url: str, content: bytes, content_type: str) -> str:
    """Readers see the old object or the new, never a part. Returns the new one's ETag."""
    bucket, key = _split(url)
    with _asking() as client:
        answer = client.put_object(
            Bucket=bucket, Key=key, Body=content, ContentType=content_type, CacheControl="no-cache"
        )
    return str(answer["ETag"].strip('"'))


def side_by_side(request: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """After a failure, the requests that have not begun are dropped."""
    with ThreadPoolExecutor(AT_ONCE) as pool:
        return list(pool.map(request, items))


def rust_options() -> dict[str, str]:
    """The same endpoint and identity, for libraries that are built on Rust's object_store."""
    with _asking() as client:
        found = _connection()[0].get_credentials().get_frozen_credentials()
        options = {
            "aws_access_key_id": found.access_key,
            "aws_secret_access_key": found.secret_key,
            "aws_session_token": found.token,
            "aws_region": (client.meta.region_name or "aws-global").replace("aws-global", "us-east-1"),
        }
        if not re.search(r"//s3[\w.-]*\.amazonaws\.com$", endpoint := client.meta.endpoint_url):
            options |= {"aws_endpoint_url": endpoint, "aws_allow_http": str(endpoint.startswith("http:")).lower()}
    return {key: value for key, value in options.items() if value}


def _split(url: str) -> tuple[str, str]:
    bucket, _, key = url.removeprefix(SCHEME).partition("/")
    return bucket, key


@contextmanager
def _asking() -> Iterator[Any]:
    """Failures become OSError, worded by their code alone: the store's and botocore's own words can quote secrets."""
    try:
        from botocore.exceptions import BotoCoreError, ClientError
    except ImportError:
        raise OSError(errno.ENOSYS, "S3 needs reportgen's `s3` extra, which is not installed") from None
    try:
        yield _connection()[1]
    except ClientError as error:
        code = error.response.get("Error", {}).get("Code", "")
        raise OSError(errno.EIO, _REASONS.get(code, f"the store answered {code[:40]}")) from None
    except BotoCoreError as error:
        code = type(error).__name__
        raise OSError(errno.EIO, _REASONS.get(code, f"the request failed ({code})")) from None
    except ValueError:
        raise OSError(errno.EINVAL, "the endpoint, region or credentials in the AWS settings are malformed") from None


def _connection() -> tuple[Any, Any]:
    with _CONNECTING:
        return _connect(frozenset(item for item in os.environ.items() if item[0].startswith("AWS_")))


@lru_cache(1)
def _connect(environment: frozenset[tuple[str, str]]) -> tuple[Any, Any]:
    """A session and its client, which last as long as the `environment` that they read stays the same."""
    from botocore.config import Config
    from botocore.session import Session

    session = Session()
    config = Config(
        connect_timeout=10,
        read_timeout=30,
        retries={"mode": "standard"},
        max_pool_connections=4 * AT_ONCE,
        request_checksum_calculation="when_required",  # many compatible stores refuse the newer checksums
    )
    return session, session.create_client("s3", config=config)
