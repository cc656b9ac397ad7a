"""A CONNECT proxy on loopback that forwards to one target only.

usage: helper_server.py proxy DIR HOST:PORT
It writes DIR/port, touches DIR/used when used, and exits once DIR is removed (or after 120 s).
"""

import http.server
import os
import select
import socket
import sys
import threading
import time

work, arg = sys.argv[2:4]


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *a):
        pass

    def do_CONNECT(self):
        if self.path != arg:
            return self.send_error(403)
        open(os.path.join(work, "used"), "w").close()
        host, port = arg.rsplit(":", 1)
        with socket.create_connection((host, int(port))) as far:
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            while True:
                for s in select.select(list(other), [], [])[0]:
                    data = s.recv(65536)
                    if not data:
                        return
                    other[s].sendall(data)


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
with open(os.path.join(work, "port"), "w") as f:
    f.write(str(server.server_port))
end = time.time() + 120
while os.path.isdir(work) and time.time() < end:
    time.sleep(0.3)
