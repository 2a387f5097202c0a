"""A mock OpenML server on the loopback interface, for tests of the real client."""

import hashlib
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

from tests.support.commands import configure_openml_server

DESCRIPTION_TEMPLATE = """<oml:data_set_description xmlns:oml="http://openml.org/openml">
<oml:id>{id}</oml:id><oml:name>toy</oml:name><oml:version>1</oml:version>
<oml:description>Synthetic.</oml:description><oml:format>ARFF</oml:format><oml:url>-</oml:url>
<oml:md5_checksum>{md5}</oml:md5_checksum></oml:data_set_description>"""


def make_description(openml_id, arff):
    return DESCRIPTION_TEMPLATE.format(id=openml_id, md5=hashlib.md5(arff).hexdigest())


def make_error(code, message):
    fields = f"<oml:code>{code}</oml:code><oml:message>{message}</oml:message>"
    return f'<oml:error xmlns:oml="http://openml.org/openml">{fields}</oml:error>'


@contextmanager
def serve_dataset(openml_id, description, arff, errors=None):
    """Point the client, and every URL in `description`, at a server. Yields the requested paths.

    `errors` maps a path to the HTTP status and the text that replace its response.
    """
    requested_paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requested_paths.append(path := self.path.split("?")[0])
            status, body = responses.get(path, (404, b""))
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; charset=UTF-8")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        metadata = re.sub(r"<oml:(\w*url)>[^<]*", rf"<oml:\1>{address}/\1", description)
        responses = {f"/api/v1/xml/data/{openml_id}": (200, metadata.encode()), "/url": (200, arff)}
        responses |= {path: (code, text.encode()) for path, (code, text) in (errors or {}).items()}
        configure_openml_server(server.server_port)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            with mock.patch("openml.config.server", f"{address}/api/v1/xml"):
                yield requested_paths
        finally:
            server.shutdown()
