import socket
import sys

import pytest

from support.graph_server import GraphServer


@pytest.fixture
def graph(tmp_path, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("only on Linux can one process trust a certificate that the system does not")
    with GraphServer(tmp_path) as server:
        monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
        yield server


@pytest.fixture
def dead_port():
    """A loopback port that is ours, and where nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]
