"""Fetching, with a small file on a hub of our own in place of the weights."""

import hashlib
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from artiste_sw import models
from artiste_sw.errors import ModelError
from artiste_sw.models import folder, installing

CONTENT = bytes(3_000_000)
FILE = folder.Published("maker/tiny", "a" * 40, "weights", 3, hashlib.sha256(CONTENT).hexdigest())


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.command)
        self.send_response(self.server.status if FILE.revision in self.path else 404)
        self.send_header("X-Repo-Commit", FILE.revision)
        self.send_header("ETag", FILE.sha256)
        self.send_header("Content-Length", str(len(self.server.content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


def point_at(monkeypatch, port):
    address = f"http://127.0.0.1:{port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)


def copy(sources, target, _):
    (target / "converted").write_bytes(sources[FILE].read_bytes())


def provide():
    steps = []
    models.provide(lambda _, *step: steps.append(step))
    return steps


@pytest.fixture
def hub(monkeypatch, tmp_path):
    monkeypatch.delenv("ARTISTE_MODELS")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(installing, "PUBLISHED", [FILE])
    monkeypatch.setattr(installing, "_convert", copy)
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.content, server.status = [], CONTENT, 200
        point_at(monkeypatch, server.server_port)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_two_at_once_download_once_and_keep_only_the_result(hub):
    with ThreadPoolExecutor() as threads:
        steps = sorted(threads.map(lambda _: provide(), range(2)))
    assert steps == [[], [(1, 3), (2, 3), (3, 3)]]
    assert hub.asked.count("GET") == 1
    assert (folder.converted() / "converted").read_bytes() == CONTENT
    assert sorted(path.name for path in folder.root().iterdir()) == [".lock", models.EDITION]


def test_an_interrupted_conversion_is_done_again_without_a_download(hub, monkeypatch):
    def interrupted(*arguments):
        copy(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(installing, "_convert", interrupted)
    with pytest.raises(KeyboardInterrupt):
        provide()
    assert not models.are_ready()
    (folder.root() / ".unfinished" / "left by a kill").mkdir(parents=True)
    monkeypatch.setattr(installing, "_convert", copy)
    provide()
    assert sorted(path.name for path in folder.converted().iterdir()) == ["converted", "sizes.json"]
    assert hub.asked.count("GET") == 1


def test_a_copy_that_was_cut_short_is_replaced(hub):
    provide()
    (folder.converted() / "converted").write_bytes(CONTENT[:100])
    assert not models.are_ready()
    provide()
    assert models.are_ready()


def test_other_weights_are_refused_and_not_kept(hub):
    hub.content = b"something else"
    with pytest.raises(ModelError, match="tiny/weights is damaged"):
        provide()
    hub.content = CONTENT
    provide()
    assert models.are_ready()


def test_a_failing_hub_is_asked_once(hub):
    hub.status = 503
    with pytest.raises(ModelError, match="the hub answered 503"):
        provide()
    assert hub.asked == ["HEAD"]


def test_no_network_is_said_plainly(hub, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        point_at(monkeypatch, deaf.getsockname()[1])
        with pytest.raises(ModelError, match=r"^maker/tiny could not be downloaded[^/]*$"):
            provide()


def test_a_named_folder_is_the_only_source(hub, monkeypatch, tmp_path):
    monkeypatch.setenv("ARTISTE_MODELS", str(tmp_path / "carried"))
    with pytest.raises(ModelError, match=r"put there .* dinov2-small/model\.safetensors") as error:
        provide()
    assert str(tmp_path) not in str(error.value)
    (tmp_path / "carried" / "tiny").mkdir(parents=True)
    (tmp_path / "carried" / "tiny" / "weights").write_bytes(CONTENT)
    provide()
    assert folder.converted().parent == tmp_path / "carried"
    assert not hub.asked


def test_an_unusable_folder_is_reported_without_its_path(hub, tmp_path):
    (tmp_path / "artiste-sw").touch()
    with pytest.raises(ModelError, match=r"cannot be used: Not a directory$"):
        provide()
