"""A web server of a test's own."""

import contextlib
import threading

from sortie.bridge.rehearsal.web import Call, WebServer


class _Call(Call):
    def do_CONNECT(self):  # noqa: N802
        self.do_GET()


@contextlib.contextmanager
def serving(route, tls=None):
    """Serves `route(call)` on loopback, and gives the port."""
    server = WebServer(route)
    server.RequestHandlerClass = _Call
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server.server_port
    finally:
        server.shutdown()
        server.server_close()
