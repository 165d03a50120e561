"""A prefix of an S3 bucket, read and written through boto3."""

import base64
import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

from pydantic import Field

from econ_envs.core.settings import Settings

SCHEME = "s3://"
RETRIES = 5
CONNECT_TIMEOUT = 120


class S3Options(Settings):
    """The settings for runs that are stored in S3.

    Credentials and region come from where boto3 looks for them, and must allow listing, reading and writing.
    A request is retried 5 times, with a connect timeout of 120 seconds.

    A missing bucket or refused credentials stop a run before it trains. A run never uploads over another run,
    or over a later state of itself. A resumed run keeps its KMS key.
    """

    endpoint: str | None = None
    """The address of a server other than Amazon's."""
    kms_key: str | None = Field(default_factory=lambda: os.environ.get("S3_KMS_CMK_ARN_ENV") or None)
    """The KMS key that encrypts every write. The default is the variable `S3_KMS_CMK_ARN_ENV`."""
    acl: bool = True
    """Whether every write carries the `bucket-owner-full-control` ACL."""
    local_copy: str | None = None
    """The folder that a run trains in. The default is `runs/s3/BUCKET/PREFIX`."""


class Outage(OSError):
    """S3 gave no answer, or failed on its own side."""


def is_s3(location: object) -> bool:
    return str(location).lower().startswith("s3:")


class Prefix:
    """The objects under one S3 prefix. Every failure is an OSError, or an Outage if waiting may cure it."""

    def __init__(self, url: str, options: S3Options) -> None:
        import boto3
        from botocore.config import Config

        self.parts = url[len(SCHEME) :].rstrip("/").split("/")
        # Each part names a folder of the local copy, which on Windows rules out backslashes and drives.
        plain = all(part not in ("", "..") and PurePath(part).name == part for part in self.parts)
        if not url.lower().startswith(SCHEME) or not plain:
            raise ValueError(f"{url} should have the form s3://bucket/prefix")
        self.url, self.kms_key, self._acl = SCHEME + "/".join(self.parts), options.kms_key, options.acl
        self._bucket, self._prefix = self.parts[0], "".join(f"{part}/" for part in self.parts[1:])
        config = Config(
            connect_timeout=CONNECT_TIMEOUT,
            retries={"mode": "standard", "max_attempts": RETRIES},
            signature_version="s3v4",
            # Servers other than Amazon's may refuse the newer checksums. Writes carry an MD5 instead.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        with self._requesting():
            self._client = boto3.Session().client("s3", endpoint_url=options.endpoint, config=config)

    def names(self) -> list[str]:
        with self._requesting():
            pages = self._client.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=self._prefix
            )
            keys = [entry["Key"] for page in pages for entry in page.get("Contents", ())]
        return [key.removeprefix(self._prefix) for key in keys]

    def head(self, name: str) -> dict[str, Any]:
        """An object's headers: none if it does not exist."""
        try:
            with self._requesting():
                return self._client.head_object(Bucket=self._bucket, Key=self._prefix + name)
        except FileNotFoundError:
            return {}

    def read(self, name: str) -> bytes:
        from boto3.s3.transfer import TransferConfig

        # Unlike get_object, this starts again when the connection drops halfway through the body.
        config = TransferConfig(
            use_threads=False, multipart_threshold=2**40, num_download_attempts=RETRIES + 1
        )
        buffer = io.BytesIO()
        with self._requesting():
            self._client.download_fileobj(self._bucket, self._prefix + name, buffer, Config=config)
        return buffer.getvalue()

    def write(self, name: str, data: bytes, overwrite: bool = True) -> str:
        """Returns the object's ETag."""
        extras = {"ContentMD5": base64.b64encode(hashlib.md5(data, usedforsecurity=False).digest()).decode()}
        if not overwrite:
            extras |= {"IfNoneMatch": "*"}
        if self.kms_key:
            extras |= {"ServerSideEncryption": "aws:kms", "SSEKMSKeyId": self.kms_key}
        if self._acl:
            extras |= {"ACL": "bucket-owner-full-control"}
        with self._requesting():
            return self._client.put_object(Bucket=self._bucket, Key=self._prefix + name, Body=data, **extras)[
                "ETag"
            ]

    @contextmanager
    def _requesting(self) -> Iterator[None]:
        from boto3.exceptions import RetriesExceededError
        from botocore import exceptions

        try:
            yield
        except exceptions.ClientError as error:
            status = error.response["ResponseMetadata"]["HTTPStatusCode"]
            kinds = {404: FileNotFoundError, 412: FileExistsError, 429: Outage}
            raise kinds.get(status, Outage if status >= 500 else OSError)(f"{self.url}: {error}") from None
        except (exceptions.ConnectionError, exceptions.HTTPClientError, RetriesExceededError) as error:
            raise Outage(f"{self.url}: {error}") from None
        except exceptions.BotoCoreError as error:
            raise OSError(f"{self.url}: {error}") from None
