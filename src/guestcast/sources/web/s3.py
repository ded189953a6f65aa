"""A connection to S3, or to the service that AWS_ENDPOINT_URL names."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from aiohttp import ClientError
from botocore.exceptions import BotoCoreError, SSLError
from s3fs import S3FileSystem

from guestcast.errors import SourceError
from guestcast.sources.web.address import S3_VARIABLES
from guestcast.sources.web.folders import path_of
from guestcast.sources.web.transfer import NO_CONNECTION, Transfer, TransientError


@contextmanager
def connected(transfer: Transfer) -> Iterator[tuple[S3FileSystem, str]]:
    """The service's files and the source's pattern among them. Failures within become SourceErrors.

    The keys are the environment's. With none the bucket is taken to be public, and none are looked for.
    """
    key, secret, token = (os.environ.get(name) or None for name in S3_VARIABLES)
    if bool(key) != bool(secret):
        raise SourceError("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY go together. Set the other one too.")
    timeout = transfer.source.timeout_seconds
    files = S3FileSystem(
        anon=not key,
        key=key,
        secret=secret,
        token=token,
        default_cache_type="none",
        config_kwargs={
            "connect_timeout": timeout,
            "read_timeout": timeout,
            "retries": {"total_max_attempts": 1},
            "defaults_mode": "standard",
        },
        skip_instance_cache=True,
    )
    files.retries = 1  # the source's own `retries` count
    try:
        yield files, f"{urlsplit(transfer.address.url).hostname}{path_of(transfer.address.url)}"
    except PermissionError:
        raise SourceError(
            "access was refused. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to keys that may list and "
            "read it."
        ) from None
    except FileNotFoundError:
        raise SourceError("there is no such bucket, or no file under that path. Correct `path`.") from None
    except (BotoCoreError, ClientError, OSError, IndexError) as error:  # the last is s3fs, on a time-out
        if isinstance(error, SSLError) or "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise SourceError(
                "its TLS certificate could not be verified. For a private one, set AWS_CA_BUNDLE."
            ) from None
        raise TransientError(NO_CONNECTION) from None
