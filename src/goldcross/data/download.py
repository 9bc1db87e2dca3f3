"""Download a file, with resuming, retries and mirrors. It gets its name only once verified."""

import shutil
import time
from http import HTTPStatus
from pathlib import Path

import requests
from filelock import FileLock

from goldcross.base.causes import cause, certificate_cure
from goldcross.base.errors import StudyError, refuse
from goldcross.base.files import MAKE_ROOM, atomic, byte_size, checksum, require_room
from goldcross.base.logs import log
from goldcross.data.builtin import Copy, Download

# Zenodo refuses the default user agent. Compression in transit would make sizes and ranges wrong.
_HEADERS = {
    "User-Agent": "goldcross (a workflow for studies of weak labels)",
    "Accept-Encoding": "identity",
}
_CERTIFICATE_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_TIMEOUT_SECONDS = (15, 120)
_LONGEST_WAIT_SECONDS = 600
_SECONDS_BETWEEN_REPORTS = 30
_CHUNK_BYTES = 1 << 16
_MOST_WRONG_FILES = 2


class _Failure(Exception):
    """One failed request.

    A mirror is given up after `tries` failures in a row that bring no new byte. `wait` is how many
    seconds the server asked us to wait.
    """

    def __init__(self, reason: str, *, tries: int, wait: int = 0) -> None:
        super().__init__(reason)
        self.tries, self.wait = tries, wait


def download(file: Download, output: Path) -> None:
    """Download the file into the folder `output`. A partial download is kept beside that folder."""
    unfinished = output.with_name(f".unfinished-{output.name}")
    output.parent.mkdir(parents=True, exist_ok=True)
    # Studies in other folders may share these downloads.
    with FileLock(output.with_name(f".{output.name}.lock")):
        if any((output / copy.name).exists() for copy in file.copies):
            return
        unfinished.mkdir(exist_ok=True)
        reasons = []
        for copy in file.copies:
            # It is named by its checksum, so that mirrors of the same bytes resume each other.
            partial = unfinished / copy.checksum
            partial.touch()
            require_room(output, file.most_bytes - partial.stat().st_size)
            try:
                _fetch_with_retries(copy, partial, file.most_bytes)
            except _Failure as failure:
                reasons.append(f"{copy.url}: {failure}")
                continue
            with atomic(output / copy.name) as verified:
                partial.replace(verified)
            shutil.rmtree(unfinished)
            return
    cure = "Run again to resume, or fetch the files yourself and give their folder as `source`."
    refuse(f"Could not download {file.copies[0].name}", [*reasons, cure])


def _fetch_with_retries(copy: Copy, partial: Path, most_bytes: int) -> None:
    failures = wrong_files = 0
    while True:
        size_before = partial.stat().st_size
        try:
            _fetch(copy, partial, most_bytes)
            if (found := checksum(partial, copy.algorithm)) == copy.checksum:
                return
            # Where the size is unknown, keep asking until the server sends nothing more.
            if copy.bytes is None and size_before < partial.stat().st_size <= most_bytes:
                continue
            partial.write_bytes(b"")
            wrong_files += 1
            failure = _Failure(f"its {copy.algorithm} is {found}, not {copy.checksum}.", tries=5)
        except _Failure as raised:
            failure = raised
        failures = 0 if partial.stat().st_size > size_before else failures + 1
        if failures >= failure.tries or wrong_files == _MOST_WRONG_FILES:
            raise failure
        wait = min(max(failure.wait, 2 ** max(failures - 1, 0)), _LONGEST_WAIT_SECONDS)
        log.info("%s: %s Trying again in %d s.", copy.name, failure, wait)
        time.sleep(wait)


def _fetch(copy: Copy, partial: Path, most_bytes: int) -> None:
    """Append what one request brings to `partial`.

    Each request is a GET of the original address, because Box answers HEAD with 404 and its
    redirects expire.
    """
    size_before = partial.stat().st_size
    if size_before == copy.bytes:
        return
    headers = _HEADERS | ({"Range": f"bytes={size_before}-"} if size_before else {})
    try:
        reply = requests.get(copy.url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS)
    except OSError as error:  # A missing file of certificates is a plain OSError.
        raise _connection_failure(error) from error
    try:
        with reply:
            if reply.status_code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                _check_reply(reply)
                _append(reply, partial, copy, most_bytes)
    except requests.RequestException as error:
        raise _connection_failure(error) from error
    except OSError as error:
        raise StudyError(f"{partial}: cannot be written ({error.strerror}). {MAKE_ROOM}") from error
    if partial.stat().st_size < (copy.bytes or 0):
        raise _Failure("the server sent less than the file.", tries=5)


def _connection_failure(error: OSError) -> _Failure:
    reason = f"the connection failed ({cause(error)})."
    if cure := certificate_cure(error, _CERTIFICATE_VARIABLES):
        return _Failure(f"{reason} {cure}", tries=1)  # Trying again cannot help.
    return _Failure(reason, tries=5)


def _check_reply(reply: requests.Response) -> None:
    if not reply.ok:
        busy = reply.status_code in (408, 429) or reply.status_code >= 500
        retry_after = reply.headers.get("Retry-After", "")
        raise _Failure(
            f"the server answered {reply.status_code}.",
            tries=8 if busy else 2,
            wait=int(retry_after) if retry_after.isdigit() else 0,
        )
    if "html" in reply.headers.get("Content-Type", ""):
        raise _Failure("the server sent a web page.", tries=5)


def _append(reply: requests.Response, partial: Path, copy: Copy, most_bytes: int) -> None:
    # A server that ignores the range sends the file from its start. The bytes that we have are
    # skipped rather than overwritten, so that an error page cannot replace a partial download.
    skip = 0 if reply.status_code == HTTPStatus.PARTIAL_CONTENT else partial.stat().st_size
    reported = time.monotonic()
    with partial.open("ab") as file:
        for chunk in reply.iter_content(_CHUNK_BYTES):
            # No file of a built-in data set starts like HTML or JSON.
            if not file.tell() and chunk.lstrip().startswith((b"<", b"{")):
                raise _Failure("the server sent an error page.", tries=5)
            file.write(chunk[skip:])
            skip = max(0, skip - len(chunk))
            if file.tell() > most_bytes + _CHUNK_BYTES:
                return
            if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                reported = time.monotonic()
                log.info("%s: %s of %s", copy.name, byte_size(file.tell()), byte_size(most_bytes))
    if skip:
        raise _Failure("the server sent less than the file.", tries=5)
