"""moto's S3 server on loopback, which records what it is sent and fails on demand."""

import socket
import threading
from contextlib import contextmanager

from moto.server import create_backend_app
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response


class Silent(WSGIRequestHandler):
    def log(self, *arguments):
        pass


class Server:
    def __init__(self):
        self._moto = create_backend_app("s3")
        self.reset()

    def reset(self):
        self.requests = []
        self.fault = lambda request: None
        """Gives a request's fate: an HTTP status, "drop", "drop in the body", or None for service."""

    def writes(self):
        return [request for request in self.requests if request.method == "PUT"]

    def __call__(self, environ, start_response):
        request = Request(environ)
        self.requests.append(request)
        fault = self.fault(request)
        if fault is None:
            return self._moto(environ, start_response)
        if fault == "drop in the body":
            return [b"".join(self._moto(environ, start_response))[:50]]
        request.get_data()
        if fault == "drop":
            environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
            raise ConnectionResetError
        return Response(status=fault)(environ, start_response)

    @contextmanager
    def serving(self):
        server = make_server("127.0.0.1", 0, self, threaded=True, request_handler=Silent)
        self.endpoint = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield self
        server.shutdown()
