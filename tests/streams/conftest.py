import json
import os
import shutil
import socket
import subprocess
import threading
from getpass import getuser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Mosquitto:
    def __init__(self, program, folder, settings):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.address, config = f"127.0.0.1:{self.port}", folder / "mosquitto.conf"
        config.write_text(f"listener {self.port} 127.0.0.1\n{settings}\n")
        self._command = [program, "-c", str(config)]
        self.start()

    def start(self):
        self._process = subprocess.Popen(self._command, stderr=subprocess.PIPE)
        assert any(b"running" in line for line in self._process.stderr)

    def stop(self):
        self._process.kill()
        self._process.communicate()

    def publish(self, topic, messages, qos=1, **login):
        from paho.mqtt.publish import multiple

        texts = [each if isinstance(each, bytes) else json.dumps(each) for each in messages]
        multiple([(topic, text, qos, False) for text in texts], "127.0.0.1", self.port, **login)


@pytest.fixture
def program(unavailable):
    def find(name):
        found = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
        return found or unavailable(f"{name} is not installed")

    return find


@pytest.fixture
def broker(program, tmp_path):
    running = Mosquitto(program("mosquitto"), tmp_path, "allow_anonymous true")
    yield running
    running.stop()


@pytest.fixture
def guarded_broker(program, tmp_path):
    """It speaks only TLS, under its own `certificate`, and only to plant:p@ss."""
    key, certificate, logins = (tmp_path / name for name in ("key.pem", "cert.pem", "logins"))
    request = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=plant -addext subjectAltName=IP:127.0.0.1"
    )
    for command in (
        [program("openssl"), *request.split(), "-keyout", key, "-out", certificate],
        [program("mosquitto_passwd"), "-c", "-b", logins, "plant", "p@ss"],
    ):
        subprocess.run(command, check=True, capture_output=True)
    # Started by root, it would otherwise become a user who cannot read these files.
    files = f"keyfile {key}\ncertfile {certificate}\npassword_file {logins}\nuser {getuser()}"
    running = Mosquitto(program("mosquitto"), tmp_path, files)
    running.certificate = str(certificate)
    yield running
    running.stop()


@pytest.fixture
def receiver():
    """A webhook's other end. It answers with its `statuses` in turn, and then with 200."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = server.statuses.pop(0) if server.statuses else 200
            server.paths.append(self.path)
            server.events += body["events"] if status == 200 else []
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.statuses, server.paths, server.events = [], [], []
        server.address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
