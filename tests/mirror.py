"""A loopback stand-in for the host that the real examples are downloaded from."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from alto_core.storage.gallery.examples import EXAMPLES
from tests.servers import free_port

_SHARED = {
    "vm_data.rda": "studies/vaginal/vm_data.rda",
    "count_matrix.rds": "tables/ms-gut/count_matrix.rds",
    "metadata.txt": "tables/ms-gut/metadata.txt",
    "Samples_SBS.txt": "tables/sbs96/breast21.txt",
    "pbmc_facs.RData": "tables/single-cell-other/pbmc-facs.RData",
}


def published(shared):
    """The content of each real example's files, by source."""
    sources = [source for example in EXAMPLES.values() for source in example.sources]
    return {source: (shared / _SHARED[source.name]).read_bytes() for source in sources}


def closed_url():
    return f"http://127.0.0.1:{free_port()}"


@contextmanager
def mirror(files, gate=None):
    """Serve content by source, once the event `gate` is set. Gives the address and the requests."""
    paths, asked = {source.url(""): content for source, content in files.items()}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if gate:
                gate.wait(60)
            self.send_response(200 if self.path in paths else 404)
            self.end_headers()
            self.wfile.write(paths.get(self.path, b""))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()
