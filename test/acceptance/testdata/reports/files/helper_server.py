"""Loopback test servers. They write DIR/port, and exit once DIR is removed (or after 120 s).
proxy DIR HOST:PORT  CONNECT proxy that forwards to that one target only, and touches DIR/used
oci DIR CHART.tgz    read-only registry serving that chart as sample:0.1.0"""

import hashlib, http.server, json, os, select, socket, sys, threading, time

mode, work, arg = sys.argv[1:4]


def digest(b):
    return "sha256:" + hashlib.sha256(b).hexdigest()


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *a):
        pass

    def do_CONNECT(self):
        if mode != "proxy" or self.path != arg:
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

    def do_GET(self):
        if mode != "oci":
            return self.send_error(403)
        chart = open(arg, "rb").read()
        config = json.dumps({"apiVersion": "v2", "name": "sample", "version": "0.1.0"}).encode()
        kind = "application/vnd.oci.image.manifest.v1+json"
        ref = lambda t, b: {"mediaType": "application/vnd.cncf.helm." + t, "digest": digest(b), "size": len(b)}
        manifest = json.dumps(
            {
                "schemaVersion": 2,
                "mediaType": kind,
                "config": ref("config.v1+json", config),
                "layers": [ref("chart.content.v1.tar+gzip", chart)],
            }
        ).encode()
        known = {"": b"{}", "list": b'{"name":"sample","tags":["0.1.0"]}', "0.1.0": manifest}
        known.update({digest(b): b for b in (chart, config, manifest)})
        body = known.get(self.path.split("?")[0].rsplit("/", 1)[1])
        if body is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", kind if body is manifest else "application/octet-stream")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Docker-Content-Digest", digest(body))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
with open(os.path.join(work, "port"), "w") as f:
    f.write(str(server.server_port))
end = time.time() + 120
while os.path.isdir(work) and time.time() < end:
    time.sleep(0.3)
