"""Files on a web server, read in parts."""

import io
import shutil
import ssl
import tempfile
import time
import urllib.error
import urllib.request
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from http.client import HTTPResponse

ATTEMPTS = 3


class Failure(Exception):
    """What keeps a package's rows from being made."""


@cache
def _opener() -> urllib.request.OpenerDirector:
    return urllib.request.build_opener(urllib.request.HTTPSHandler(context=ssl.create_default_context()))


def get(url: str, headers: dict[str, str] | None = None, attempt: int = 1) -> HTTPResponse:
    try:
        response: HTTPResponse = _opener().open(urllib.request.Request(url, headers=headers or {}), timeout=120)
    except OSError as error:
        if attempt == ATTEMPTS or (isinstance(error, urllib.error.HTTPError) and error.code < 500):
            raise Failure(f"{url}: {error}") from error
        time.sleep(attempt / 2)
        return get(url, headers, attempt + 1)
    return response


class _RangedFile(io.RawIOBase):
    """Reads on in one answer for as long as nobody seeks."""

    def __init__(self, url: str, size: int) -> None:
        self.url, self.size = url, size
        self.position = 0
        self.answer: HTTPResponse | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = max(0, offset + (0, self.position, self.size)[whence])
        if position != self.position:
            self.hang_up()
        self.position = position
        return position

    def read(self, size: int | None = -1) -> bytes:
        wanted = self.size - self.position
        if size is not None and size >= 0:
            wanted = min(wanted, size)
        data = b""
        while len(data) < wanted:
            resumed = self.answer is None
            self.answer = self.answer or get(self.url, {"Range": f"bytes={self.position}-"})
            part = self.answer.read(wanted - len(data))
            if self.answer.status != 206 or (resumed and not part):
                raise Failure(f"{self.url}: no bytes from {self.position} on")
            if not part:
                self.hang_up()
            data += part
            self.position += len(part)
        return data

    def hang_up(self) -> None:
        if self.answer:
            self.answer.close()
        self.answer = None

    def close(self) -> None:
        self.hang_up()
        super().close()


@contextmanager
def open_zip(url: str) -> Iterator[zipfile.ZipFile]:
    """By range requests; from a server without them, as a temporary copy."""
    with get(url, {"Range": "bytes=0-"}) as first, tempfile.TemporaryFile() as copy:
        if first.status == 206:
            first.close()
            with _RangedFile(url, int(first.headers["Content-Range"].rpartition("/")[2])) as ranged:
                yield zipfile.ZipFile(ranged)
        else:
            shutil.copyfileobj(first, copy)
            yield zipfile.ZipFile(copy)
