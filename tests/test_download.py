"""Downloads, against a local server that misbehaves as the real hosts do."""

import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import STUDENT, copy_checkout, edit, launch
from huggingface_hub import close_session, constants
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from goldcross.base import files, hub
from goldcross.base.causes import cause
from goldcross.base.errors import StudyError
from goldcross.data import download as downloader
from goldcross.data.builtin import Copy, Download
from goldcross.data.download import download

CONTENT = np.random.default_rng(0).bytes(1_000_000)
PAGE = b"<html>Quota exceeded</html>"
OUTPUT = Path("downloads/data")


class Host(BaseHTTPRequestHandler):
    """Each request takes the next mishap of its path. When none is left, it gets the file."""

    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers["Range"], self.headers["User-Agent"]))
        server.seen_early |= OUTPUT.exists()
        mishaps = server.mishaps.get(self.path, [])
        mishap = mishaps.pop(0) if mishaps else None
        ranged = self.headers["Range"] and mishap != "no ranges"
        start = int(self.headers["Range"][len("bytes=") : -1]) if ranged else 0
        body = server.content[start:]
        if mishap == "gated":
            reason = "Your request for access awaits a review"
            self.answer(403, b"", {"X-Error-Code": "GatedRepo", "X-Error-Message": reason})
        elif isinstance(mishap, int):
            self.answer(mishap, PAGE, {"Retry-After": "7"} if mishap == 429 else {})
        elif mishap == "redirect":
            self.answer(302, b"", {"Location": "/signed"})
        elif mishap in ("page", "untyped page"):
            self.answer(200, PAGE, {"Content-Type": "text/html"} if mishap == "page" else {})
        elif not body:
            self.answer(416, b"", {})
        else:
            third = body[: len(body) // 3]
            sent = {"cut": third, "silent cut": third, "damaged": body[::-1]}.get(mishap, body)
            length = {} if mishap == "silent cut" else {"Content-Length": len(body)}
            self.answer(206 if ranged else 200, sent, length)

    def answer(self, status, body, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        server.content, server.mishaps, server.seen_early = CONTENT, {}, False
        server.requests, server.waits = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(downloader.time, "sleep", server.waits.append)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def wanted(server, *paths, sized=True):
    checksum, size = hashlib.md5(CONTENT).hexdigest(), len(CONTENT) if sized else None
    copies = [Copy(server.url + path, "data.bin", "md5", checksum, size) for path in paths]
    return Download("data", copies, len(CONTENT))


def fetch(server, *mishaps, sized=True):
    server.mishaps["/a"] = list(mishaps)
    download(wanted(server, "/a", sized=sized), OUTPUT)
    assert (OUTPUT / "data.bin").read_bytes() == CONTENT
    assert not server.seen_early
    assert not list(OUTPUT.parent.glob(".unfinished*"))
    return [int(asked[len("bytes=") : -1]) if asked else 0 for _, asked, _ in server.requests]


@pytest.mark.parametrize(
    ("cut", "sized"), [("cut", True), ("silent cut", True), ("silent cut", False)]
)
def test_a_cut_connection_resumes_however_often_it_is_cut(server, cut, sized):
    starts = fetch(server, *[cut] * 4, sized=sized)
    assert len(starts) == 5
    assert starts == sorted(set(starts))
    assert all("goldcross" in agent for _, _, agent in server.requests)


def test_a_busy_server_is_left_alone_for_longer_each_time(server):
    fetch(server, 429, 503, 503, 503)
    assert server.waits == [7, 2, 4, 8]


@pytest.mark.parametrize("page", ["page", "untyped page"])
@pytest.mark.parametrize("sized", [True, False])
def test_an_error_page_with_status_200_costs_no_byte(server, page, sized):
    *first, before, after = fetch(server, page, "cut", page, sized=sized)
    assert first == [0, 0]
    assert before == after > 0


def test_a_refused_range_costs_no_byte(server):
    _, before, after = fetch(server, "cut", 416)
    assert before == after > 0


MISHAPS = ["cut", "silent cut", "page", "untyped page", "no ranges", "damaged", 429, 500]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(mishaps=st.lists(st.sampled_from(MISHAPS), max_size=4), sized=st.booleans())
def test_any_run_of_mishaps_ends_in_the_file_or_in_no_file(
    server, tmp_path_factory, mishaps, sized
):
    output = tmp_path_factory.mktemp("any") / "data"
    server.mishaps["/a"] = list(mishaps)
    try:
        download(wanted(server, "/a", sized=sized), output)
    except StudyError:
        assert len(mishaps) > 1
        assert not output.exists()
        server.mishaps.clear()
        download(wanted(server, "/a", sized=sized), output)
    assert (output / "data.bin").read_bytes() == CONTENT


def test_an_expired_redirect_is_asked_for_again(server):
    server.mishaps["/signed"] = ["cut", 403]
    fetch(server, "redirect", "redirect", "redirect")
    assert [path for path, _, _ in server.requests] == ["/a", "/signed"] * 3


def test_the_next_mirror_carries_on_and_may_hold_another_format(server):
    server.mishaps = {"/a": ["cut", *[404] * 9], "/b": [404] * 9}
    file = wanted(server, "/a", "/b", "/c")
    checksum = hashlib.sha256(CONTENT).hexdigest()
    file.copies[2] = replace(file.copies[2], name="data.zip", algorithm="sha256", checksum=checksum)
    download(file, OUTPUT)
    assert [path.name for path in OUTPUT.iterdir()] == ["data.zip"]
    assert {path: bool(asked) for path, asked, _ in server.requests} == {"/a": 1, "/b": 1, "/c": 0}


def test_a_file_with_the_wrong_hash_never_gets_its_name(server):
    server.mishaps = {"/a": ["damaged"] * 9, "/b": ["page"] * 9}
    with pytest.raises(StudyError, match=r"(?s)/a: its md5 is \w+, not.*/b: .*web page.*`source`"):
        download(wanted(server, "/a", "/b"), OUTPUT)
    assert not list(Path().rglob("data.bin"))


def test_a_later_run_resumes(server):
    with pytest.raises(StudyError, match="answered 404"):
        fetch(server, "cut", 404, 404)
    assert fetch(server)[-1] > 0


def test_a_full_disk_is_found_before_any_request(server, monkeypatch):
    monkeypatch.setattr(files, "free_bytes", lambda _: 10)
    with pytest.raises(StudyError, match=r"needs 1 MB.*resources=FOLDER"):
        fetch(server)
    assert not server.requests


@pytest.mark.parametrize("variable", ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
@pytest.mark.parametrize("path", ["gone.pem", "junk.pem"])
def test_stale_certificates_are_named_and_not_waited_for(server, monkeypatch, variable, path):
    Path("junk.pem").write_text("no certificate")
    monkeypatch.delenv("REQUESTS_CA_BUNDLE", raising=False)
    monkeypatch.setenv(variable, path)
    server.url = server.url.replace("http:", "https:")
    with pytest.raises(StudyError, match=f"{variable} is set to {path}") as raised:
        fetch(server)
    assert "disk" not in str(raised.value)
    assert not server.waits


@pytest.fixture
def local_hub(server, monkeypatch):
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    close_session()  # The client reads the environment once.
    yield server
    close_session()


def test_the_hubs_own_reason_is_kept(local_hub):
    local_hub.mishaps["/api/models/lab/clip"] = ["gated"]
    with pytest.raises(StudyError, match=r"awaits a review.*hf auth login"):
        hub.list_files("lab/clip", None)


def test_the_hub_names_stale_certificates(local_hub, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "gone.pem")
    with pytest.raises(StudyError, match=r"SSL_CERT_FILE is set to gone\.pem"):
        hub.list_files("lab/clip", None)


def test_a_cause_holds_every_line_of_every_link_and_stays_short():
    error = OSError("Not found.\n\nCheck the connection.")
    error.__cause__ = ValueError("The proxy refused")
    assert cause(error) == "Not found. Check the connection: The proxy refused"
    long = cause(ValueError("first " + "key " * 9999 + "last"))
    assert (long[:5], long[-4:], len(long) < 1100) == ("first", "last", True)


def test_a_study_downloads_a_builtin_once(server, tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(80, 28, 28), dtype=np.uint8)
    labels = np.arange(80)[:, None] % 2
    parts = {"train": slice(40), "test": slice(40, 80)}
    arrays = {f"{split}_images": pixels[rows] for split, rows in parts.items()}
    np.savez("served.npz", **arrays, **{f"{s}_labels": labels[rows] for s, rows in parts.items()})
    server.content = Path("served.npz").read_bytes()
    copy_checkout(tmp_path)
    described = Path("src/goldcross/data/builtin/breastmnist.yaml")
    for _ in range(2):
        edit(described, "https://zenodo.org", server.url)
    edit(described, "750601b1f35ba3300ea97c75c52ff8f6", hashlib.md5(server.content).hexdigest())
    edit(described, "images: 780", "images: 80")
    server.mishaps["/records/10519652/files/breastmnist.npz?download=1"] = ["page"]
    grid = f"{{student: {STUDENT}, gold: 10, weak: 0, seeds: 1}}"
    study = f"datasets: {{d: {{builtin: breastmnist, size: 16}}}}\nexperiments: {{e: {grid}}}\n"
    Path("s.yaml").write_text(study + "training: {min_steps: 1, max_epochs: 1}")

    done = launch("snakemake", "-c1", "--config", "study=s.yaml")
    assert "1 to train now" in done.stderr
    assert "To download: up to 1 MB" in done.stderr
    assert pd.read_csv("results/s/tables/cells.csv").n_test.item() == 40
    edit(described, "/api/records", "/moved/records")
    edit(described, "breast cancer", "a tumour")
    assert "Nothing to be done" in launch("snakemake", "-n", "--config", "study=s.yaml").stdout
    server.requests.clear()
    launch("snakemake", "-c1", "--config", "study=s.yaml", "--forceall", "--until", "download")
    assert not server.requests
    assert Path("resources/downloads/breastmnist/breastmnist/breastmnist.npz").exists()
