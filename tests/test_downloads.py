import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ddicoco_bench import InputError
from ddicoco_bench.benchmark import ddicoco
from ddicoco_bench.files.downloads import Download

CONTENT = b"workbook" * 10_000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(404 if self.path == "/gone" else 200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write({"/short": CONTENT[:999], "/other": CONTENT.upper()}.get(self.path, CONTENT))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = 0, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_downloads_once_and_again_if_the_copy_is_damaged(server):
    download = Download(f"{server.url}/book", SHA256)
    assert download.fetch().read_bytes() == download.fetch().read_bytes() == CONTENT
    assert server.requests == 1
    download.cached.write_bytes(CONTENT[:10])
    assert download.fetch().read_bytes() == CONTENT


def test_commands_can_share_a_cache(server):
    download = Download(f"{server.url}/book", SHA256)
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda _: download.fetch().read_bytes(), range(6))) == {CONTENT}


@pytest.mark.parametrize(
    ("path", "cause"), [("short", "connection failed"), ("other", "wrong checksum"), ("gone", "404")]
)
def test_a_failed_download_says_what_to_fetch_and_keeps_nothing(server, cli, monkeypatch, path, cause):
    monkeypatch.setattr(ddicoco, "WORKBOOK", download := Download(f"{server.url}/{path}", SHA256))
    message = cli("annotations", status=1).stderr
    assert all(
        str(part) in message for part in (cause, download.url, SHA256, download.cached, "--annotations")
    )
    assert not any(download.cached.parent.iterdir())


def test_a_cache_that_cannot_be_written(server, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("DDICOCO_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(InputError, match="DDICOCO_CACHE"):
        Download(f"{server.url}/book", SHA256).fetch()


def test_a_local_workbook_is_checked_too(cli, monkeypatch, tmp_path):
    (copy := tmp_path / "DDI-CoCo.xlsx").write_bytes(CONTENT)
    monkeypatch.setenv("DDICOCO_ANNOTATIONS", str(copy))
    assert "wrong checksum" in cli("annotations", status=1).stderr
