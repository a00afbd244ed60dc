import socket

import pytest


@pytest.fixture
def dead_port():
    """A loopback port that is ours, and where nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]
